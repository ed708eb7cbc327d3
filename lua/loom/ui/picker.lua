--- The picker's three windows, and what they show.
local float = require("loom.ui.float")
local loom = require("loom")
local page = require("loom.ui.page")
local preview = require("loom.ui.preview")

local NEW = { lines = { "   + New" }, spans = { { 0, 3, 8, "Key" } } }
local PAGE = 100 -- How many more rows are asked for at the end of the list.

---@class loom.Picker
---@field bufs table<"prompt"|"list"|"preview", integer>
---@field wins table<"prompt"|"list"|"preview", integer>
---@field search loom.Search
---@field result? loom.SearchResult For the current parameters, or nil while that is on its way.
---@field close fun()
---@field package items loom.Session[]
---@field package chosen? string The key of the row on which the user put the cursor.
---@field package waiting { query: string, run: fun() }[] Keys that were typed ahead of the rows.
local Picker = {}
Picker.__index = Picker

---@return table<"prompt"|"list"|"preview", loom.Box>
local function boxes()
  local all = float.centred(math.min(math.max(vim.o.columns - 8, 78), 150), 46)
  local rows = math.max(all.height - 5, 2)
  local listed = math.ceil(rows * 0.5)
  local function part(row, height)
    return { row = all.row + row, col = all.col, width = all.width, height = height }
  end
  return {
    prompt = part(0, 1),
    list = part(3, listed),
    preview = part(listed + 5, math.max(rows - listed, 1)),
  }
end

---@param session? loom.Session Nil for `+ New`.
---@return string
local function key_of(session)
  return session and session.agent .. "/" .. session.id or ""
end

--- Keeps the user's settings for writing out of the filter line.
---@param buf integer
local function plain_typing(buf)
  vim.bo[buf].formatoptions = ""
  vim.b[buf].completion = false -- Completion plugins honour this.
  if vim.fn.exists("+autocomplete") == 1 then
    vim.api.nvim_set_option_value("autocomplete", false, { buf = buf })
  end
end

local function start_typing()
  if vim.fn.mode() == "i" then -- A picker that has just closed may be about to end Insert mode.
    vim.api.nvim_feedkeys(vim.keycode([[<C-\><C-n>A]]), "in", false)
  else
    vim.cmd("startinsert!")
  end
end

--- Insert mode ends only once the user is back in their window, and would take its cursor a step left.
local function stop_typing()
  local origin = float.origin()
  if vim.fn.mode() == "i" then
    local cursor = vim.api.nvim_win_get_cursor(origin)
    vim.api.nvim_create_autocmd("InsertLeave", {
      once = true,
      callback = function()
        pcall(vim.api.nvim_win_set_cursor, origin, cursor)
      end,
    })
  end
  vim.cmd.stopinsert()
end

---@param opts { query?: string, all?: boolean, hints: fun(width: integer): string }
---@return loom.Picker
function Picker.open(opts)
  float.close_all()
  local self = setmetatable({ bufs = {}, wins = {}, items = {}, waiting = {} }, Picker)
  local layout = boxes()
  local query = opts.query or ""
  for name, box in pairs(layout) do
    self.bufs[name] = page.buffer()
    self.wins[name] = float.open(self.bufs[name], box, {})
  end
  vim.api.nvim_win_set_config(self.wins.preview, { focusable = false, mouse = true })
  vim.wo[self.wins.list][0].cursorline = true
  vim.wo[self.wins.list][0].cursorlineopt = "line"
  vim.wo[self.wins.list][0].winhighlight = "CursorLine:LoomSelected"
  vim.wo[self.wins.prompt][0].statuscolumn = "%#LoomKey# > "
  plain_typing(self.bufs.prompt)
  vim.api.nvim_buf_set_lines(self.bufs.prompt, 0, -1, false, { query })
  page.paint(self.bufs.list, NEW)
  float.label(self.wins.prompt, "title", "Sessions")
  vim.api.nvim_set_current_win(self.wins.prompt)

  self.close = float.group(vim.tbl_values(self.wins), {
    resize = function()
      for name, box in pairs(boxes()) do
        float.place(self.wins[name], box)
      end
      float.label(self.wins.list, "footer", opts.hints(boxes().list.width))
      self:ask({ width = boxes().list.width })
    end,
    close = function()
      self.waiting = {}
      self.search:close()
      stop_typing()
    end,
  })
  vim.api.nvim_create_autocmd({ "TextChangedI", "TextChangedP", "TextChanged" }, {
    buffer = self.bufs.prompt,
    callback = function()
      self:catch_up()
    end,
  })
  vim.api.nvim_create_autocmd("CursorMoved", {
    buffer = self.bufs.list,
    callback = function()
      self:move(0)
    end,
  })
  float.label(self.wins.list, "footer", opts.hints(layout.list.width))
  start_typing()
  local params = { query = query, all = opts.all, limit = layout.list.height, width = layout.list.width }
  self.search = loom.search(params, function(result)
    self:show(result)
  end)
  return self
end

--- The session under the cursor; nil on `+ New`.
---@return loom.Session?
function Picker:selected()
  return self.items[vim.api.nvim_win_get_cursor(self.wins.list)[1] - 1]
end

---@param params loom.SearchParams
function Picker:ask(params)
  self.result = nil
  self.search:set(params)
end

--- Runs `action` once the list answers what was typed, which may be ahead of it.
---@param action fun()
function Picker:when_current(action)
  table.insert(self.waiting, { query = self:typed(), run = action })
  self:catch_up()
end

---@param step integer
function Picker:move(step)
  self:select(vim.api.nvim_win_get_cursor(self.wins.list)[1] + step)
end

---@param row integer
function Picker:select(row)
  row = math.max(math.min(row, #self.items + 1), 1)
  vim.api.nvim_win_set_cursor(self.wins.list, { row, 0 })
  self.chosen = key_of(self.items[row - 1])
  if row > #self.items and self.result and self.result.more then
    self:ask({ limit = self.search.params.limit + PAGE })
  end
  self:preview()
end

---@package
---@return string
function Picker:typed()
  local lines = vim.api.nvim_buf_get_lines(self.bufs.prompt, 0, -1, false)
  local query = table.concat(lines, " ")
  if lines[2] then -- Pasted lines.
    vim.api.nvim_buf_set_lines(self.bufs.prompt, 0, -1, false, { query })
    vim.api.nvim_win_set_cursor(self.wins.prompt, { 1, #query })
  end
  return query
end

--- Runs each waiting key on the rows of the query that it followed, then asks for what is typed now.
---@package
function Picker:catch_up()
  local typed = self:typed()
  while self.result and self.waiting[1] and self.waiting[1].query == self.result.query do
    if self.result.complete or self.items[1] then
      table.remove(self.waiting, 1).run()
    elseif self.result.query ~= typed then
      table.remove(self.waiting, 1) -- Its rows may take a whole build, and the user has typed on.
    else
      break
    end
  end
  local query = self.waiting[1] and self.waiting[1].query or typed
  if query ~= self.search.params.query and vim.api.nvim_win_is_valid(self.wins.list) then
    self.chosen = nil
    self:ask({ query = query, limit = vim.api.nvim_win_get_height(self.wins.list) })
  end
end

---@package
---@param result loom.SearchResult
function Picker:show(result)
  self.result, self.items = result, result.items
  local content = result ---@type loom.Page
  if not self.items[1] and result.complete then
    content = { lines = { "   No sessions found" }, spans = { { 0, 3, 20, "Dim" } } }
  end
  local view = vim.api.nvim_win_call(self.wins.list, vim.fn.winsaveview)
  page.paint(self.bufs.list, content, NEW)
  float.label(self.wins.prompt, "title", result.title)
  view.lnum = (self.chosen == "" or not self.items[1]) and 1 or 2
  for place, item in ipairs(self.items) do
    view.lnum = key_of(item) == self.chosen and place + 1 or view.lnum
  end
  local lowest_top = view.lnum - vim.api.nvim_win_get_height(self.wins.list) + 1
  view.topline = math.max(self.chosen and view.topline or 1, lowest_top)
  vim.api.nvim_win_call(self.wins.list, function()
    vim.fn.winrestview(view)
  end)
  self:preview()
  self:catch_up()
end

---@package
function Picker:preview()
  local win, session = self.wins.preview, self:selected()
  ---@param content { title: string, footer: string }
  local function label(content)
    float.label(win, "title", content.title)
    float.label(win, "footer", content.footer)
  end
  if session then
    preview.show(session, { buf = self.bufs.preview, win = win, on_paint = label })
  else
    preview.cancel()
    page.paint(self.bufs.preview, { lines = { "Start a new session in this directory." }, spans = {} })
    label({ title = "", footer = "" })
  end
end

return Picker
