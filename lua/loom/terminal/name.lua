--- A terminal is named `loom://<agent>/<id>`, or `:mksession` would restore it as the bare command.
local host = require("loom.host")
local watch = require("loom.terminal.watch")

local M = {}

local UNKNOWN = "new-" -- Starts the stand-in for an id that the agent has yet to tell.

---@param name string
---@return integer?
local function buffer_named(name)
  return vim.fn.bufexists(name) == 1 and vim.fn.bufadd(name) or nil
end

---@param agent string
---@param id string
---@return integer?
function M.find(agent, id)
  return buffer_named(("loom://%s/%s"):format(agent, id))
end

---@param buf integer
---@return string? agent, string? id
function M.parse(buf)
  return vim.api.nvim_buf_get_name(buf):match("^loom://(%w+)/([%w_-]+)$")
end

---@param id string?
---@return boolean
function M.is_session(id)
  return id ~= nil and not vim.startswith(id, UNKNOWN)
end

--- Takes the name from any buffer that has it and runs nothing.
---@param buf integer
---@param agent string
---@param id string Empty if unknown.
function M.set(buf, agent, id)
  id = id ~= "" and id or UNKNOWN .. vim.b[buf].terminal_job_pid
  local old, holder = vim.api.nvim_buf_get_name(buf), M.find(agent, id)
  if holder and (holder == buf or watch.is_running(holder)) then
    return
  elseif holder then
    vim.api.nvim_buf_delete(holder, { force = true })
  end
  vim.api.nvim_buf_call(buf, function()
    vim.cmd("silent keepalt file " .. vim.fn.fnameescape(("loom://%s/%s"):format(agent, id)))
  end)
  local leftover = buffer_named(old) -- Renaming leaves the old name behind as a buffer.
  if leftover and leftover ~= buf then
    vim.api.nvim_buf_delete(leftover, { force = true })
  end
end

-- The name follows the session, which /clear changes.
host.on("status", function(status)
  for _, named in ipairs(status.names) do
    local buf, agent, id = unpack(named)
    local terminal = vim.api.nvim_buf_is_valid(buf) and vim.b[buf].loom_terminal
    if terminal and terminal.id ~= id then
      table.insert(terminal.former_ids, terminal.id)
      terminal.id = id
      vim.b[buf].loom_terminal = terminal
      M.set(buf, agent, id)
    end
  end
end)

return M
