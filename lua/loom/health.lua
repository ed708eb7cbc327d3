--- `:checkhealth loom`. It is Lua, so that it works when Python doesn't, and it installs nothing.
local M = {}

local health = vim.health

local HOST_MS = 3000
local PYTHON_MS = 30000
local LOG_LINES = 8

---@param path string
---@return string
local function short(path)
  return vim.fn.fnamemodify(path, ":~")
end

---@param name string
---@return string
local function state_file(name)
  return require("loom.install.venv").folder("XDG_STATE_HOME", ".local/state") .. "/" .. name
end

local function check_versions()
  local python = require("loom.python")
  local source = table.concat(vim.fn.readfile(vim.fs.dirname(python.main) .. "/cli/__init__.py"), "\n")
  health.ok(("loom %s, in %s"):format(source:match('VERSION = "(.-)"'), short(python.root)))
  local version = vim.version()
  health.ok(("Neovim %d.%d.%d"):format(version.major, version.minor, version.patch))
  if vim.fn.executable("git") == 0 then
    health.warn("git not found", "Install it to fork sessions into worktrees")
  end
end

local function check_options()
  local _, problems = require("loom.config").resolve()
  for _, problem in ipairs(problems.invalid) do
    health.error(problem, "Its default is in use; see :help loom")
  end
  for _, name in ipairs(problems.unknown) do
    health.warn("unknown option: " .. name, "It has no effect; see :help loom")
  end
  if #problems.invalid + #problems.unknown == 0 then
    health.ok("the options are valid")
  end
end

--- Says what the next install will find, and what became of the last.
---@param venv loom.Venv
local function check_installer(venv)
  health.warn("the Python packages are not installed", ":LoomTasks installs them, in " .. short(venv.path))
  local done, found = false, nil
  require("loom.install.programs").find_python(venv.oldest_python, function(python)
    done, found = true, python
  end)
  vim.wait(PYTHON_MS, function()
    return done
  end)
  if found then
    health.ok("Python to install with: " .. short(found))
  else
    local wanted = ("no Python %s or later, with sqlite3, on $PATH"):format(venv.oldest_python)
    health.error(wanted, "Install one. A project's own environment is not used")
  end
  local log = state_file("install.log")
  local lines = vim.fn.filereadable(log) == 1 and vim.fn.readfile(log, "", -LOG_LINES) or {}
  if #lines > 0 then
    health.info(("the last install ended so (%s):\n%s"):format(short(log), table.concat(lines, "\n")))
  end
end

--- Returns the interpreter that runs loom, if there is one yet, and what to do should it fail.
---@return string?, string?
local function check_interpreter()
  local python = require("loom.python")
  local given = python.given()
  if given then
    health.info("interpreter: " .. short(given))
    return given, "Install loom's dependencies for it, or unset the python option"
  end
  local venv = python.venv()
  if not venv:is_whole() then
    return check_installer(venv)
  end
  health.ok("environment: " .. short(venv.path))
  return venv.python, ("Delete %s, and loom makes it anew"):format(short(venv.path))
end

local function check_host()
  local main = require("loom.python").main
  local job = vim.iter(vim.api.nvim_list_chans()):find(function(channel)
    return channel.mode == "rpc" and vim.list_contains(channel.argv or {}, main)
  end)
  if not job then
    return health.info("the host is not running; it starts on first use")
  end
  local pid, answered = vim.fn.jobpid(job.id), false
  require("loom.host").configure(function()
    answered = true
  end)
  local alive = vim.wait(HOST_MS, function()
    return answered
  end)
  if alive then
    health.ok(("the host answers (pid %d)"):format(pid))
  else
    health.error(("the host does not answer (pid %d)"):format(pid), "Kill it, and loom starts another")
  end
end

--- Shows what health.py finds. It has a process of its own, as the host may be what is wrong.
---@param interpreter string
---@param remedy string?
local function check_with_python(interpreter, remedy)
  local options = require("loom.config").resolve()
  local started, process = pcall(vim.system, { interpreter, "-I", require("loom.python").main, "--health" }, {
    stdin = vim.json.encode({ cwd = vim.fn.getcwd(), options = options }),
  })
  if not started then
    return health.error("not a program: " .. short(interpreter), "Mend the python option, or unset it")
  end
  local result = process:wait(PYTHON_MS) or {}
  local ok, sections = pcall(vim.json.decode, result.stdout or "", { luanil = { array = true } })
  if not ok then
    local why = (result.stderr or ""):match("([^\n]+)\n*$") or "it gave no answer"
    return health.error("Python cannot run loom: " .. why, remedy)
  end
  for _, section in ipairs(sections) do
    health.start(section[1])
    for _, finding in ipairs(section[2]) do
      local level, text, advice = finding[1], finding[2], finding[3]
      -- Only warnings and errors have a place for advice.
      health[level](level == "info" and advice and (text .. "\n" .. advice) or text, advice)
    end
  end
end

function M.check()
  if vim.fn.has("nvim-0.11") == 0 then
    return health.error("loom needs Neovim 0.11 or later")
  end
  health.start("loom")
  check_versions()
  check_options()
  health.info("log: " .. short(state_file("log")))

  health.start("Python")
  local interpreter, remedy = check_interpreter()
  check_host()
  if interpreter then
    check_with_python(interpreter, remedy)
  end
end

return M
