--- Finding and running the programs that install loom, out of reach of the user's project.
local M = {}

local PROBE = [[
import sqlite3, sys
assert sys.version_info >= (%s)
print(sys.executable)
]]
local PROBE_MS = 20000

---@param path string
---@param folder string
---@return boolean
local function within(path, folder)
  return vim.fs.relpath(vim.uv.fs_realpath(folder) or folder, vim.uv.fs_realpath(path) or path) ~= nil
end

--- $PATH without what leads into the project: relative entries, its own folders, and its environment.
---@return string[]
local function search_path()
  local cwd, home = vim.uv.cwd() or "/", vim.uv.os_homedir() or "/"
  local projects = vim.tbl_filter(function(folder)
    return not within(home, folder) -- The home directory is no project, and holds the user's own tools.
  end, vim.tbl_values({ cwd, vim.fs.root(cwd, ".git"), vim.env.VIRTUAL_ENV }))
  return vim.tbl_filter(function(entry)
    return entry:find("^/") ~= nil
      and not vim.iter(projects):any(function(project)
        return within(entry, project)
      end)
  end, vim.split(vim.env.PATH or "", ":"))
end

--- Runs in `/`, because uv and pyenv obey files in the working directory and in all its parents.
---@param argv string[]
---@param opts vim.SystemOpts
---@param on_exit fun(result: vim.SystemCompleted)
function M.run(argv, opts, on_exit)
  local env = { PATH = table.concat(search_path(), ":"), PWD = "/", PYENV_DIR = "/" }
  on_exit = vim.schedule_wrap(on_exit)
  local ok, problem =
    pcall(vim.system, argv, vim.tbl_extend("error", opts, { cwd = "/", env = env }), on_exit)
  if not ok then
    on_exit({ code = 127, signal = 0, stderr = tostring(problem) })
  end
end

--- Commands that print the path of a Python if it will do, the likeliest first.
---@param oldest string
---@return string[][]
local function probes(oldest)
  local found = {}
  local folders = search_path()
  ---@param name string
  ---@param ... string
  local function add(name, ...)
    for _, folder in ipairs(folders) do
      if vim.uv.fs_access(folder .. "/" .. name, "X") then
        table.insert(found, { folder .. "/" .. name, ... })
      end
    end
  end
  local probe = PROBE:format((oldest:gsub("%.", ", ")))
  add("python3", "-I", "-c", probe)
  -- Oldest first: the newest may have no wheels yet.
  local first = assert(tonumber(oldest:match("%.(%d+)")))
  for minor = first, first + 15 do
    add("python3." .. minor, "-I", "-c", probe)
  end
  add("uv", "python", "find", "--system", "--no-project", ">=" .. oldest)
  return found
end

--- Calls back with a Python of at least that version, or with nil.
---@param oldest string
---@param callback fun(python: string?)
function M.find_python(oldest, callback)
  local untried = probes(oldest)
  local function try_next()
    if #untried == 0 then
      return vim.schedule(callback)
    end
    M.run(table.remove(untried, 1), { timeout = PROBE_MS }, function(result)
      local python = result.code == 0 and result.stdout:match("([^\n]+)\n$")
      if python then
        callback(python)
      else
        try_next()
      end
    end)
  end
  try_next()
end

return M
