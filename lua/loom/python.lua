--- Where loom's Python code is, and which interpreter runs it.
local M = {}

M.root = vim.fn.fnamemodify(debug.getinfo(1, "S").source:sub(2), ":p:h:h:h")

--- Set by the `loom-nvim` command, which brings its own interpreter and Python code.
---@type { python?: string, main?: string }
local launcher = vim.g.loom_launcher or {}

M.main = launcher.main or (M.root .. "/rplugin/python3/loom/__main__.py")

---@type "trusted"|"doubted"|"checked"
local standing = "trusted"

--- The interpreter that takes the place of loom's own environment, if there is one.
---@return string?
function M.given()
  local option = require("loom.config").get().python
  return launcher.python or (option and vim.fs.normalize(option))
end

---@return loom.Venv
function M.venv()
  return require("loom.install.venv").of(M.root, M.main)
end

--- Has the next `find` check loom's own environment, and rebuild it if it is broken.
--- That is done once in an editor, and never for an interpreter that was given.
---@return boolean Whether it will.
function M.doubt()
  if M.given() or standing ~= "trusted" then
    return false
  end
  standing = "doubted"
  return true
end

--- Calls back with an interpreter that should have loom's dependencies, or with nil after saying why not.
---@param callback fun(python: string?)
function M.find(callback)
  if M.given() then
    return callback(M.given())
  end
  local venv = M.venv()
  if standing ~= "doubted" and venv:is_whole() then
    return callback(venv.python)
  end
  local progress = require("loom.install.progress").start()
  require("loom.install").run(venv, progress.show, function(problem)
    progress.close()
    if problem then
      require("loom.notify")(problem, "ERROR")
      return callback(nil)
    end
    standing = "checked"
    callback(venv.python)
  end)
end

return M
