--- Sessions in fzf-lua.
---
--- fzf is another process. fzf-lua's own live search starts a Neovim for each key to reach this one, and
--- can't be told of new rows. So fzf writes its query to a file; loom writes the rows to another, and
--- types a key at fzf that has it read them.
local Source = require("loom.pickers.source")
local fzf = require("fzf-lua")
local page = require("loom.ui.page")

local M = {}

local RELOAD = { name = "ctrl-alt-y", bytes = "\27\25" }

local KEY_NAMES = {
  ["^<cr>$"] = "enter",
  ["^<tab>$"] = "tab",
  ["^<s%-tab>$"] = "btab",
  ["^<c%-(%a)>$"] = "ctrl-%1",
  ["^<[am]%-(%w)>$"] = "alt-%1",
  ["^<f(%d)>$"] = "f%1",
  ["^<f(1[0-2])>$"] = "f%1",
}

---@class loom.Fzf
---@field files { query: string, rows: string } In Neovim's private temporary folder.
---@field query string
---@field selected? string Known only when fzf runs an action.
---@field channel? integer Its terminal's, once it reads keys.

--- fzf will not start with a key that it doesn't know, so the others are left out.
---@param key string
---@return string?
local function key_name(key)
  for pattern, name in pairs(KEY_NAMES) do
    if key:lower():find(pattern) then
      return (key:lower():gsub(pattern, name))
    end
  end
end

---@param rows loom.Row[]
---@return string[]
local function coloured(rows)
  local colours = vim.defaulttable(function(group)
    return select(2, fzf.utils.ansi_from_hl(group, "")) or ""
  end)
  return vim.tbl_map(function(row)
    local pieces = vim.tbl_map(function(chunk)
      return chunk[2] and colours[chunk[2]] .. chunk[1] .. "\27[0m" or chunk[1]
    end, row.chunks)
    return row.key .. "\t" .. table.concat(pieces)
  end, rows)
end

---@param source loom.Source
---@param state loom.Fzf
local function show(source, state)
  if state.channel then
    local draft = state.files.rows .. "~" -- fzf may be reading the rows before.
    vim.fn.writefile(coloured(source.rows), draft, "S")
    vim.uv.fs_rename(draft, state.files.rows)
    pcall(vim.api.nvim_chan_send, state.channel, RELOAD.bytes) -- It may have exited.
  end
end

---@param source loom.Source
---@param state loom.Fzf
---@param win integer
---@return loom.View
local function view(source, state, win)
  return {
    query = function()
      return state.query
    end,
    width = function()
      return vim.api.nvim_win_get_width(win) - 3 -- The pointer, the marker and the scrollbar.
    end,
    selected = function()
      return state.selected
    end,
    show = function()
      show(source, state)
    end,
    label = function(title)
      fzf.utils.fzf_winobj():update_main_title((" %s "):format(title))
    end,
    close = fzf.hide,
  }
end

---@param source loom.Source
---@return table
local function previewer(source)
  local class = require("fzf-lua.previewer.builtin").base:extend()
  function class:gen_winopts()
    return vim.tbl_extend("force", self.winopts, { wrap = true, number = false, cursorline = false })
  end
  function class:populate_preview_buf(line)
    if not (self.preview_bufnr and vim.api.nvim_buf_is_valid(self.preview_bufnr)) then
      self:set_preview_buf(page.buffer())
    end
    source:preview(line:match("^[^\t]*"), {
      buf = self.preview_bufnr,
      win = self.win.preview_winid,
      label = function(title)
        self.win:update_preview_title((" %s "):format(title))
        self.win:update_preview_scrollbar()
      end,
    })
  end
  return {
    _ctor = function()
      return class
    end,
  }
end

---@param source loom.Source
---@param state loom.Fzf
---@return table
local function actions(source, state)
  local function bound(action)
    return {
      desc = action.desc,
      header = action.hint,
      exec_silent = true,
      field_index = "{1} {q}",
      fn = function(fields)
        state.selected, state.query = fields[1], fields[2]
        source:run(action)
      end,
    }
  end
  local bindings = { enter = bound(Source.RESUME) }
  for key, action in pairs(Source.keys()) do
    local name = key_name(key)
    if name then
      bindings[name] = bound(action)
    end
  end
  return bindings
end

--- Passes on each query that fzf reports, for as long as it is on the screen.
---@param source loom.Source
---@param state loom.Fzf
---@param buf integer fzf's terminal.
local function listen(source, state, buf)
  local function hear()
    -- The file is empty for a moment while it is written.
    local query = vim.uv.fs_stat(state.files.query) and vim.fn.readfile(state.files.query)[1]
    if not (query and vim.api.nvim_buf_is_valid(buf)) then
      return
    end
    local first = state.channel ~= vim.bo[buf].channel
    state.query, state.channel = query, vim.bo[buf].channel
    if source:ask() and first then
      show(source, state)
    end
  end
  vim.fn.writefile({}, state.files.query, "S")
  local watcher = assert(vim.uv.new_fs_event(), "no file watcher")
  assert(watcher:start(state.files.query, {}, vim.schedule_wrap(hear)))
  local function stop()
    if not watcher:is_closing() then
      watcher:close()
      source:close()
      vim.tbl_map(os.remove, state.files)
    end
  end
  vim.api.nvim_create_autocmd("BufWinLeave", { buffer = buf, once = true, callback = stop })
  -- When another picker takes over the window, neither autocommands nor fzf-lua's `on_close` run.
  vim.api.nvim_buf_attach(buf, false, { on_detach = vim.schedule_wrap(stop) })
end

--- Only a newer fzf can keep its cursor on a session through a reload. On the first row it stays there.
---@param opts table As fzf-lua has completed them.
---@param files { query: string, rows: string }
local function connect(opts, files)
  local tracks = fzf.utils.has(opts, "fzf", { 0, 71 })
  local report = [[execute-silent:printf '%s\n' {q} > ]] .. vim.fn.shellescape(files.query)
  local track = tracks and "transform([ {n} -gt 0 ] && echo track-current)+" or ""
  opts.fzf_opts["--id-nth"] = tracks and "1"
  opts.keymap.fzf = vim.tbl_extend("force", opts.keymap.fzf, {
    start = report,
    change = "first+" .. report,
    [RELOAD.name] = track .. "reload-sync:cat " .. vim.fn.shellescape(files.rows),
  })
end

---@param opts? loom.PickerOptions
function M.open(opts)
  opts = opts or {}
  local source = Source.new(opts)
  local files = { query = vim.fn.tempname(), rows = vim.fn.tempname() }
  local state = { files = files, query = opts.query or "" } ---@type loom.Fzf
  local users_hook = fzf.config.globals.winopts.on_create
  local defaults = {
    query = state.query,
    previewer = previewer(source),
    actions = actions(source, state),
    fzf_opts = { ["--delimiter"] = "\t", ["--with-nth"] = "2..", ["--disabled"] = true, ["--multi"] = false },
    winopts = {
      title = " Sessions ",
      preview = { layout = "vertical", delay = 0 },
      on_create = function(event)
        listen(source, state, event.bufnr)
        source:open(view(source, state, event.winid))
        return users_hook and users_hook(event)
      end,
    },
  }
  opts = fzf.config.normalize_opts(vim.tbl_deep_extend("keep", opts, defaults), {})
  if opts then
    connect(opts, files)
    fzf.fzf_exec(fzf.utils.shell_nop(), opts)
  end
end

return M
