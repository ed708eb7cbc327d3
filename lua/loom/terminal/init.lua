--- The terminal buffers in which loom runs agents.
local actions = require("loom.actions")
local float = require("loom.ui.float")
local host = require("loom.host")
local notify = require("loom.notify")
local reload = require("loom.terminal.reload")
local watch = require("loom.terminal.watch")
local window = require("loom.terminal.window")

local M = {}

--- A name of loom's own keeps `:mksession` from restoring the bare command.
---@param agent string
---@param id string
---@return string
local function name_for(agent, id)
  return ("loom://%s/%s"):format(agent, id)
end

---@param buf integer
---@return string? agent, string? id
local function session_of(buf)
  return vim.api.nvim_buf_get_name(buf):match("^loom://(%w+)/([%w_-]+)$")
end

---@param name string
---@return integer?
local function buffer_named(name)
  return vim.fn.bufexists(name) == 1 and vim.fn.bufadd(name) or nil
end

--- Takes the name from any buffer that has it and runs nothing.
---@param buf integer
---@param name string
local function rename(buf, name)
  local old, holder = vim.api.nvim_buf_get_name(buf), buffer_named(name)
  if holder and (holder == buf or watch.is_running(holder)) then
    return
  elseif holder then
    vim.api.nvim_buf_delete(holder, { force = true })
  end
  vim.api.nvim_buf_set_name(buf, name)
  local leftover = buffer_named(old) -- Renaming leaves the old name behind as a buffer.
  if leftover and leftover ~= buf then
    vim.api.nvim_buf_delete(leftover, { force = true })
  end
end

--- The screen stays, with any error on it: in Terminal mode, the next key would wipe it.
---@param buf integer
---@param launch loom.Launch
---@param status integer
local function on_exit(buf, launch, status)
  if not vim.api.nvim_buf_is_valid(buf) or vim.v.exiting ~= vim.NIL then
    return
  end
  if vim.api.nvim_get_current_buf() == buf then
    vim.cmd.stopinsert()
  end
  vim.keymap.set("n", "q", "<Cmd>bwipeout!<CR>", { buffer = buf, desc = "Close" })
  vim.keymap.set("n", "<CR>", function()
    local agent, id = session_of(buf)
    if id and not vim.startswith(id, "new-") then
      actions.run("resume", { agent = agent, id = id, home = launch.cwd })
    else
      M.launch(launch, buf)
    end
  end, { buffer = buf, desc = "Reopen the session" })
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
    env = next(launch.env) and launch.env or nil,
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
  replaced = replaced
    or buffer_named(name_for(launch.agent, launch.stands_for ~= "" and launch.stands_for or launch.id))
  if replaced and watch.is_running(replaced) then -- It was asked for twice in a row.
    return M.focus(replaced, false)
  end
  float.close_all()
  local buf = vim.api.nvim_create_buf(true, false)
  local wins = replaced and vim.fn.win_findbuf(replaced) or {}
  local restored = replaced and vim.b[replaced].loom_restored and wins[1]
  for _, win in ipairs(wins) do
    window.fill(win, buf)
  end
  if replaced and vim.api.nvim_buf_is_valid(replaced) then
    vim.api.nvim_buf_delete(replaced, { force = true })
  end
  if not restored then
    window.show(buf)
  end
  vim.b[buf].loom_terminal =
    { agent = launch.agent, id = launch.id, stands_for = launch.stands_for, cwd = launch.cwd }
  vim.api.nvim_win_call(restored or 0, function()
    start(buf, launch)
  end)
  rename(buf, name_for(launch.agent, launch.id ~= "" and launch.id or "new-" .. buf))
  vim.bo[buf].bufhidden = "hide"
  -- Agents use Esc to interrupt and to go back, so the common mapping that leaves Terminal mode is undone.
  vim.keymap.set("t", "<Esc>", "<Esc>", { buffer = buf, nowait = true })
  watch.report()
  reload.start()
  if not restored then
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
  local agent, id = session_of(buf)
  if id and vim.bo[buf].buftype ~= "terminal" then
    vim.bo[buf].buftype = "nofile"
    vim.bo[buf].swapfile = false
    vim.b[buf].loom_restored = true
    vim.schedule(function()
      actions.run("resume", { agent = agent, id = id })
    end)
  end
end

-- A buffer's name follows its session, which /clear changes.
host.on("status", function(status)
  for _, named in ipairs(status.names) do
    local buf, agent, id = unpack(named)
    if vim.api.nvim_buf_is_valid(buf) and vim.b[buf].loom_terminal then
      rename(buf, name_for(agent, id))
    end
  end
end)

return M
