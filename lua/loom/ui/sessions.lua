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

--- Closes the picker, and goes on with the selected session, or nil for `+ New`.
---@param run fun(session: loom.Session?)
---@return fun()
local function leave_with(run)
  return function()
    picker:when_current(function()
      local session = picker:selected()
      picker.close()
      run(session)
    end)
  end
end

--- Does nothing on `+ New`.
---@param run fun(session: loom.Session)
---@return fun()
local function with_session(run)
  return function()
    picker:when_current(function()
      local session = picker:selected()
      if session then
        run(session)
      end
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

---@param session loom.Session?
local function resume(session)
  if session then
    loom.resume(session)
  else
    require("loom.actions").run("new", { choose = true })
  end
end

local function toggle_scope()
  picker:ask({ all = not picker.search.params.all })
end

---@param session loom.Session
local function worktree(session)
  picker.close()
  loom.worktree({ session = session })
end

---@type loom.Action[]
local ACTIONS
ACTIONS = {
  {
    name = "resume",
    hint = "resume",
    desc = "Resume the session, or start a new one",
    run = leave_with(resume),
  },
  { name = "next", desc = "Next session", run = move(1) },
  { name = "previous", desc = "Previous session", run = move(-1) },
  { name = "scope", hint = "all projects", desc = "This project, or all of them", run = toggle_scope },
  {
    name = "conversation",
    hint = "read",
    desc = "Open the whole conversation",
    run = with_session(loom.conversation),
  },
  { name = "worktree", hint = "worktree", desc = "Fork it into a worktree", run = with_session(worktree) },
  { name = "remove_worktree", desc = "Remove its worktree", run = with_session(loom.remove_worktree) },
  { name = "keep", hint = "keep", desc = "Keep a copy, or stop keeping it", run = with_session(loom.keep) },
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
}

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
  vim.keymap.set("n", "<2-LeftMouse>", leave_with(resume), { buffer = bufs.list })
  vim.b[bufs.prompt].completion = false -- Completion plugins honour this.
  vim.bo[bufs.list].filetype = "loom-sessions"
  vim.bo[bufs.prompt].filetype = "loom-prompt"
end

return M
