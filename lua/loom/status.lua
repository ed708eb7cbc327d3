--- The summary that statuslines read. It is written only when Python says that it changed.
local host = require("loom.host")

local M = {}

---@class loom.Counts
---@field waiting integer
---@field working integer
---@field done integer
---@field tasks integer

---@class loom.Status
---@field text string
---@field counts loom.Counts
local EMPTY = { text = "", counts = { waiting = 0, working = 0, done = 0, tasks = 0 } }

local status = EMPTY
local asked = false

---@param new loom.Status?
local function set(new)
  local old = status
  status = new or EMPTY
  if status.text ~= old.text then
    vim.cmd("redrawstatus! | redrawtabline")
  end
  vim.api.nvim_exec_autocmds("User", { pattern = "LoomUpdate", modeline = false, data = status.counts })
end

host.on("status", set)
host.on("down", set)

---@return loom.Status
function M.get()
  if not asked then
    asked = true
    vim.schedule(host.start) -- Not while a statusline is being drawn.
  end
  return status
end

return M
