--- :LoomSessions: the picker, and what its keys do.
local Picker = require("loom.ui.picker")
local float = require("loom.ui.float")
local keys = require("loom.ui.keys")
local loom = require("loom")

local M = {}

local SYNTAX = {
  "",
  ' Search: words, "a phrase", agent:codex dir:shop branch:main',
  "         file:cart.py since:3d is:running is:kept is:headless ",
}

---@type loom.Picker
local picker

--- Starts a new session on `+ New`.
local function resume()
  picker:when_current(function()
    local session = picker:selected()
    picker.close()
    if session then
      loom.resume(session)
    else
      require("loom.actions").run("new", { choose = true })
    end
  end)
end

local function toggle_scope()
  picker:ask({ all = not picker.search.params.all })
end

--- Does nothing on `+ New`.
---@param action loom.SessionAction
---@return fun()
local function on_session(action)
  return function()
    picker:when_current(function()
      local session = picker:selected()
      if not session then
        return
      elseif action.leaves then
        picker.close()
      end
      action.run(session)
    end)
  end
end

---@param step integer
---@return fun()
local function move(step)
  return function()
    picker:when_current(function()
      picker:move(step)
    end)
  end
end

---@param key string
---@return fun()
local function scroll(key)
  return function()
    vim.api.nvim_win_call(picker.wins.preview, function()
      vim.cmd(("normal! %d%s"):format(math.max(vim.fn.winheight(0) / 2, 1), vim.keycode(key)))
    end)
  end
end

--- A click selects a row and leaves the cursor in the filter line; a double click resumes the row.
---@param key string
---@param double boolean
local function bind_click(key, double)
  vim.keymap.set({ "n", "i" }, key, function()
    local mouse = vim.fn.getmousepos()
    if mouse.winid ~= picker.wins.list and mouse.winid ~= picker.wins.preview then
      vim.api.nvim_feedkeys(vim.keycode(key), "in", false)
    elseif mouse.winid == picker.wins.list and mouse.line > 0 then
      picker:select(mouse.line)
      if double then
        resume()
      end
    end
  end, { buffer = picker.bufs.prompt })
end

---@type loom.Action[]
local ACTIONS = vim.tbl_map(function(action)
  local run = ({ resume = resume, scope = toggle_scope })[action.name] or on_session(action)
  return vim.tbl_extend("force", action, { run = run })
end, require("loom.ui.session_actions"))

vim.list_extend(ACTIONS, {
  { name = "next", desc = "Next session", run = move(1) },
  { name = "previous", desc = "Previous session", run = move(-1) },
  { name = "scroll_down", desc = "Scroll the preview down", run = scroll("<C-e>") },
  { name = "scroll_up", desc = "Scroll the preview up", run = scroll("<C-y>") },
  {
    name = "help",
    hint = "help",
    desc = "Show these keys",
    run = function()
      keys.help("sessions", ACTIONS, SYNTAX)
    end,
  },
  { name = "close", desc = "Close", run = float.close_all },
})

---@param opts { query?: string, all?: boolean }
function M.open(opts)
  picker = Picker.open({
    query = opts.query,
    all = opts.all,
    hints = function(width)
      return keys.hints("sessions", ACTIONS, width)
    end,
  })
  local bufs = picker.bufs
  keys.bind(bufs.prompt, "sessions", ACTIONS, true)
  keys.bind(bufs.list, "sessions", ACTIONS, true)
  vim.keymap.set("n", "<2-LeftMouse>", resume, { buffer = bufs.list })
  bind_click("<LeftMouse>", false)
  bind_click("<2-LeftMouse>", true)
  vim.bo[bufs.list].filetype = "loom-sessions"
  vim.bo[bufs.prompt].filetype = "loom-prompt"
end

return M
