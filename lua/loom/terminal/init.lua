--- The terminal buffers in which loom runs agents.
local actions = require("loom.actions")
local float = require("loom.ui.float")
local name = require("loom.terminal.name")
local notify = require("loom.notify")
local reload = require("loom.terminal.reload")
local watch = require("loom.terminal.watch")
local window = require("loom.terminal.window")

local M = {}

--- The keys of a buffer in which nothing runs.
---@param buf integer
---@param reopen fun()
local function offer_reopening(buf, reopen)
  vim.keymap.set("n", "<CR>", reopen, { buffer = buf, desc = "Reopen the session" })
  vim.keymap.set("n", "q", function()
    window.hide(buf)
    vim.api.nvim_buf_delete(buf, { force = true })
  end, { buffer = buf, desc = "Close" })
end

--- The screen stays, with any error on it: in Terminal mode, the next key would wipe it.
---@param buf integer
---@param launch loom.Launch
---@param status integer
local function on_exit(buf, launch, status)
  if not vim.api.nvim_buf_is_loaded(buf) or vim.v.exiting ~= vim.NIL then
    return
  end
  if vim.api.nvim_get_current_buf() == buf then
    vim.cmd.stopinsert()
  end
  offer_reopening(buf, function()
    local agent, id = name.parse(buf)
    if name.is_session(id) then
      actions.run("resume", { agent = agent, id = id, home = launch.cwd })
    else
      M.launch(launch, buf)
    end
  end)
  local how = status == 0 and "exited" or ("exited with status %d"):format(status)
  notify(
    ("%s %s; <CR> there reopens it, q closes it"):format(launch.agent, how),
    status ~= 0 and "WARN" or nil
  )
end

---@param buf integer
---@param launch loom.Launch
local function start(buf, launch)
  -- jobstart() can add variables but not take any away, short of rebuilding what it sets for a terminal.
  local inherited = {}
  for _, variable in ipairs(launch.unset) do
    inherited[variable], vim.env[variable] = vim.env[variable], nil
  end
  local ok, problem = pcall(vim.fn.jobstart, launch.argv, {
    term = true,
    cwd = launch.cwd,
    env = launch.env,
    on_exit = function(_, status)
      on_exit(buf, launch, status)
    end,
  })
  for variable, value in pairs(inherited) do
    vim.env[variable] = value
  end
  if not ok then
    vim.api.nvim_buf_delete(buf, { force = true })
    error(problem, 0)
  end
end

---@param launch loom.Launch
---@param replaced? integer A buffer whose windows it takes. By default, the one that last had this session.
function M.launch(launch, replaced)
  replaced = replaced or name.find(launch.agent, launch.stands_for ~= "" and launch.stands_for or launch.id)
  if replaced and watch.is_running(replaced) then -- It was asked for twice in a row.
    return M.focus(replaced, false)
  end
  local buf = vim.api.nvim_create_buf(true, false)
  -- When Neovim first switches to a hidden buffer, it makes a window for that and stretches the current
  -- terminal to the editor's width. This gets it done before an agent's is the current one.
  vim.api.nvim_buf_call(buf, function() end)
  vim.b[buf].loom_terminal = {
    agent = launch.agent,
    id = launch.id,
    stands_for = launch.stands_for,
    cwd = launch.cwd,
    former_ids = {},
  }
  local restored = replaced and vim.b[replaced].loom_restored
  local win = replaced and window.take_over(buf, replaced)
  local enters = not (restored and win) -- A restored session leaves the user where they were.
  if enters then
    float.close_all()
    window.show(buf)
  end
  vim.api.nvim_win_call(win or 0, function()
    start(buf, launch)
  end)
  name.set(buf, launch.agent, launch.id)
  vim.bo[buf].bufhidden = "hide"
  -- Agents use Esc to interrupt and to go back, so the common mapping that leaves Terminal mode is undone.
  vim.keymap.set("t", "<Esc>", "<Esc>", { buffer = buf, nowait = true })
  watch.report()
  reload.start()
  if enters then
    vim.cmd.startinsert()
  end
end

---@param buf integer
---@param toggle boolean Hide it instead, if it is on screen.
function M.focus(buf, toggle)
  if not vim.api.nvim_buf_is_valid(buf) then
    return
  end
  float.close_all()
  if toggle and vim.fn.bufwinid(buf) ~= -1 then
    window.hide(buf)
  else
    window.show(buf)
    vim.cmd(watch.is_running(buf) and "startinsert" or "stopinsert")
  end
end

--- Resumes the session for which a buffer is named, through the same check as any other.
---@param buf integer
function M.restore(buf)
  local agent, id = name.parse(buf)
  if not id or vim.bo[buf].buftype == "terminal" then
    return
  end
  local function resume()
    if vim.api.nvim_buf_is_loaded(buf) then
      actions.run("resume", { agent = agent, id = id }, { here = actions.here(vim.fn.win_findbuf(buf)[1]) })
    end
  end
  -- A terminal already, as a session saved with "localoptions" goes on to set 'buftype' to that.
  vim.api.nvim_chan_send(vim.api.nvim_open_term(buf, {}), "<CR> resumes this session, q closes it")
  vim.b[buf].loom_restored = true
  offer_reopening(buf, resume)
  vim.schedule(resume)
end

return M
