--- Which virtual environment a copy of loom needs, and whether it is there. Every first use asks.
local M = {}

---@class loom.Venv
---@field plugin string The folder of the copy that it serves.
---@field main string That copy's Python program.
---@field oldest_python string
---@field requirements string[]
---@field path string
---@field python string
local Venv = {}
Venv.__index = Venv

---@param path string
---@return string?
local function read(path)
  local file = io.open(path)
  if file then
    local text = file:read("*a")
    file:close()
    return text
  end
end

--- Not `sha256()`, whose first call spends 4 ms on a self-test.
---@param text string
---@return string
local function digest(text)
  local sum = 0
  for place = 1, #text do
    sum = (sum * 257 + text:byte(place)) % (2 ^ 40 - 87)
  end
  return ("%010x"):format(sum)
end

--- One of loom's XDG folders, as paths.py has them.
---@param variable string
---@param default string
---@return string
function M.folder(variable, default)
  local base = os.getenv(variable) or ""
  return vim.fs.joinpath(
    base:find("^/") and base or vim.fs.joinpath(vim.uv.os_homedir(), default),
    "loom-nvim"
  )
end

--- The installer's last act is a receipt, which lists the interpreter and the packages.
---@return boolean
function Venv:is_whole()
  local ok, receipt = pcall(vim.json.decode, read(self.path .. "/receipt.json") or "")
  if not ok then
    return false
  end
  for _, path in ipairs(receipt.needs) do
    if not vim.uv.fs_access(path, "R") then
      return false
    end
  end
  return true
end

--- Its name follows from the copy and its dependencies, so that a change of either means another.
---@param root string
---@param main string
---@return loom.Venv
function M.of(root, main)
  local plugin = assert(vim.uv.fs_realpath(root))
  local project = assert(read(plugin .. "/pyproject.toml"))
  local requirements = {}
  for requirement in project:match("\ndependencies = (%b[])"):gmatch('\n%s*"(.-)"') do
    table.insert(requirements, requirement)
  end
  local name = digest(plugin .. table.concat(requirements))
  local path = M.folder("XDG_DATA_HOME", ".local/share") .. "/venvs/" .. name
  return setmetatable({
    plugin = plugin,
    main = main,
    oldest_python = project:match('\nrequires%-python = ">=([%d.]+)"'),
    requirements = requirements,
    path = path,
    python = path .. "/bin/python",
  }, Venv)
end

return M
