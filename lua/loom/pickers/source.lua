--- Sessions as a source for another plugin's picker: all that the adapters have in common.
require("loom.ui.highlights")
local keys = require("loom.ui.keys")
local loom = require("loom")
local session_actions = require("loom.ui.session_actions")

local PAGE = 50 -- How many rows are asked for at a time.

---@class loom.PickerOptions
---@field query? string
---@field all? boolean Every project, not only this one.
---@field [string] any The picker's own options.

---@class loom.Row
---@field key string Tells it from other sessions' rows, and from the same session's for another query.
---@field session loom.Session
---@field text string
---@field chunks [string, string?][] The text in pieces, with their highlight groups.

--- What an adapter supplies about the picker on the screen.
---@class loom.View
---@field query fun(): string
---@field width fun(): integer The cells that a row has.
---@field selected fun(): string? The key of the row under the cursor.
---@field show fun() Paints the source's rows.
---@field label fun(title: string)
---@field close fun()

---@class loom.Source
---@field rows loom.Row[]
---@field package all boolean
---@field package view loom.View
---@field package search? loom.Search While the picker is open.
---@field package result? loom.SearchResult
---@field package query? string The one that the rows answer.
---@field package queries integer How many have been answered.
---@field package chosen? string The key of the row to which the user has moved.
---@field package waiting loom.SessionAction[]
---@field package resizing integer
local Source = {}
Source.__index = Source

Source.RESUME = session_actions[1]

--- The action for each of the user's keys. Moving, scrolling, help and closing stay on the picker's own.
---@return table<string, loom.SessionAction>
function Source.keys()
  local actions = {}
  for _, action in ipairs(session_actions) do
    for _, key in ipairs(keys.of("sessions", action)) do
      actions[key] = action
    end
  end
  return actions
end

---@param result loom.SearchResult
---@param query_number integer
---@return loom.Row[]
local function rows_of(result, query_number)
  local rows, ends = {}, {}
  for place, session in ipairs(result.items) do
    local key = ("%d:%s:%s"):format(query_number, session.agent, vim.text.hexencode(session.id))
    rows[place] = { key = key, session = session, text = result.lines[place], chunks = {} }
  end
  for _, span in ipairs(result.spans) do
    local place, from, to = span[1] + 1, span[2], span[3]
    local row = rows[place]
    table.insert(row.chunks, { row.text:sub((ends[place] or 0) + 1, from) })
    table.insert(row.chunks, { row.text:sub(from + 1, to), "Loom" .. span[4] })
    ends[place] = to
  end
  for place, row in ipairs(rows) do
    table.insert(row.chunks, { row.text:sub((ends[place] or 0) + 1) })
  end
  return rows
end

---@param opts loom.PickerOptions
---@return loom.Source
function Source.new(opts)
  return setmetatable({ all = opts.all == true, rows = {}, queries = 0, waiting = {} }, Source)
end

--- Follows the index until `close`. A picker that its plugin brings back opens its source again.
---@param view loom.View
function Source:open(view)
  self:close()
  self.view = view
  local params = { query = view.query(), all = self.all, limit = PAGE, width = view.width() }
  self.search = loom.search(params, function(result)
    self:receive(result)
  end)
  self.resizing = vim.api.nvim_create_autocmd("WinResized", {
    callback = vim.schedule_wrap(function()
      self:ask()
    end),
  })
end

function Source:close()
  if self.search then
    self.search:close()
    vim.api.nvim_del_autocmd(self.resizing)
    self.search, self.result, self.waiting = nil, nil, {}
  end
end

--- Searches for what is typed now, unless that has been asked already.
---@return boolean current Whether the rows answer it.
function Source:ask()
  if not self.search then
    return false
  end
  local asked, query, width = self.search.params, self.view.query(), self.view.width()
  if query ~= asked.query then
    self.waiting = {} -- They were meant for the rows of the query before.
    self.search:set({ query = query, width = width, limit = PAGE })
  elseif width ~= asked.width then
    self.search:set({ width = width })
  end
  return self.result ~= nil and self.result.query == query
end

---@param key? string
---@return integer?
function Source:place(key)
  for place, row in ipairs(self.rows) do
    if row.key == key then
      return place
    end
  end
end

--- Previews a row. Coming to the last one brings more.
---@param key string
---@param target { buf: integer, win: integer, label: fun(title: string) }
function Source:preview(key, target)
  local place = self:place(key)
  if not (place and self.result) then
    return
  end
  loom.preview(self.rows[place].session, {
    buf = target.buf,
    win = target.win,
    on_paint = function(preview)
      if self.search then
        target.label(preview.title)
      end
    end,
  })
  if place == #self.rows and self.result.more then
    self.search:set({ limit = place + PAGE })
  end
end

--- Runs an action once the rows answer what was typed, which may be ahead of them.
---@param action loom.SessionAction
function Source:run(action)
  if not self.search then
    return
  elseif not action.run then
    self.all = not self.all
    self.result = nil
    self.search:set({ all = self.all })
  elseif not (self:ask() and (self.result.complete or self.rows[1])) then
    table.insert(self.waiting, action)
  elseif self.rows[1] then
    -- The picker may still have its cursor on a row of the query before. It is on its way to the first.
    local session = self.rows[self:place(self.view.selected()) or 1].session
    if action.leaves or action.asks then
      self.view.close()
    end
    action.run(session)
  end
end

--- Where the cursor belongs in new rows: on its session if the user has put it there, else at the top.
---@return integer
function Source:cursor()
  return self:place(self.chosen) or 1
end

---@package
---@param result loom.SearchResult
function Source:receive(result)
  local selected, before = self.view.selected(), self.result
  self.chosen = self:place(selected) ~= 1 and selected or nil
  if result.query ~= self.query then
    self.query, self.queries = result.query, self.queries + 1
  end
  self.result = result
  self.view.label(result.title)
  local rows = rows_of(result, self.queries)
  if not (before and before.query == result.query and vim.deep_equal(rows, self.rows)) then
    self.rows = rows
    self.view.show()
  end
  local waiting = self.waiting
  self.waiting = {}
  for _, action in ipairs(waiting) do
    self:run(action)
  end
end

return Source
