--- Where loom's Python code is, and which interpreter runs it.
local M = {}

M.root = vim.fn.fnamemodify(debug.getinfo(1, "S").source:sub(2), ":p:h:h:h")

--- The `loom-nvim` command sets this, as it has both.
---@type { python?: string, main?: string }
local launcher = vim.g.loom_launcher or {}

M.main = launcher.main or (M.root .. "/rplugin/python3/loom/__main__.py")

--- Calls back with an interpreter that should have loom's dependencies, or with nil after saying why not.
---@param callback fun(python: string?)
function M.find(callback)
  local python = require("loom.config").get().python
  callback(python and vim.fs.normalize(python) or launcher.python or "python3")
end

return M
