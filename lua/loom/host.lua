--- The Python host's process. Requests are notifications, so the editor never waits for one.
local config = require("loom.config")
local notify = require("loom.notify")
local python = require("loom.python")

local M = {}

local RESTART_LIMIT = 5 -- Within RESTART_SECONDS.
local RESTART_SECONDS = 20

---@type integer?
local channel
local starting = false
local last_ticket = 0
---@type table<integer, fun(result: any)>
local callbacks = {}
---@type table<string, fun(payload: any)[]>
local listeners = {}
--- The requests that were made before there was a process.
---@type [integer, string, table][]
local backlog = {}
---@type integer[]
local deaths = {}

--- Besides Python's events there are `start`, for each new process, and `down`, when none can run.
---@param event string
---@param listener fun(payload: any)
function M.on(event, listener)
  listeners[event] = listeners[event] or {}
  table.insert(listeners[event], listener)
end

--- Handles something that Python sent. A failure becomes one line.
---@param receiver fun(payload: any)
---@param payload any
function M.guarded(receiver, payload)
  local ok, problem = pcall(receiver, payload)
  if not ok then
    notify(tostring(problem):match("E%d+: .*") or ("Lua error: " .. tostring(problem)), "ERROR")
  end
end

---@param event string|integer An event's name, or the ticket of a request.
---@param payload any
local function dispatch(event, payload)
  local receivers = listeners[event] or { callbacks[event] }
  callbacks[event] = nil
  for _, receiver in ipairs(receivers) do
    M.guarded(receiver, payload)
  end
end

--- Python calls this.
---@param event string|integer
---@param json string
function M.receive(event, json)
  local payload = vim.json.decode(json, { luanil = { object = true } })
  dispatch(event, payload ~= vim.NIL and payload or nil)
end

local function abandon_requests()
  backlog = {}
  for _, ticket in ipairs(vim.tbl_keys(callbacks)) do
    dispatch(ticket, nil)
  end
end

---@param reason? string
local give_up = vim.schedule_wrap(function(reason)
  if channel or starting then
    return -- A new command has begun another try, which serves what was waiting.
  end
  abandon_requests()
  dispatch("down", nil)
  if reason then
    notify(reason, "ERROR")
  end
end)

--- Starts another process, unless that would only fail again.
---@param answered boolean Whether the dead one ever got as far as a reply.
---@param stderr string
---@param first_requests [integer, string, table][] Sent again if its environment gets mended.
local function on_death(answered, stderr, first_requests)
  channel = nil
  if vim.v.exiting ~= vim.NIL then
    return
  end
  deaths = vim.tbl_filter(function(at)
    return os.time() - at < RESTART_SECONDS
  end, deaths)
  table.insert(deaths, os.time())
  local missing = stderr:match("No module named '([%w_]+)")
  local crashed_at_start = not answered and stderr ~= ""
  if crashed_at_start and python.doubt() then
    abandon_requests()
    backlog = first_requests
    M.start()
  elseif missing then
    give_up(("Python lacks %s: install it, or unset the python option"):format(missing))
  elseif crashed_at_start or #deaths > RESTART_LIMIT then
    give_up("Python will not run loom; see :checkhealth loom")
  else
    abandon_requests()
    M.start()
  end
end

---@param interpreter string
local function spawn(interpreter)
  local answered, stderr, first_requests = false, "", backlog
  local ok, job = pcall(vim.fn.jobstart, { interpreter, "-I", python.main, "--host" }, {
    rpc = true,
    detach = true, -- It ends by itself when the editor does, but first finishes what the user asked for.
    on_stderr = function(_, data)
      stderr = (stderr .. table.concat(data, "\n")):sub(-2000)
    end,
    on_exit = function()
      on_death(answered, stderr, first_requests)
    end,
  })
  if not ok or job <= 0 then
    return give_up(("the python option is not a program: %s"):format(interpreter))
  end
  channel = job
  M.configure(function()
    answered = channel == job
  end)
  dispatch("start", nil)
  for _, request in ipairs(backlog) do
    pcall(vim.rpcnotify, job, "loom", unpack(request))
  end
  backlog = {}
end

function M.start()
  if channel or starting then
    return
  end
  starting = true
  -- These keep Python's picture of the editor current, and show what Python sends.
  require("loom.effects")
  require("loom.status")
  require("loom.terminal.watch")
  python.find(function(interpreter)
    starting = false
    if interpreter then
      spawn(interpreter)
    else
      give_up()
    end
  end)
end

--- Sends a request, starting the host if need be. The callback gets nil if the request failed.
---@param method string
---@param params table
---@param callback? fun(result: any)
function M.request(method, params, callback)
  local ticket = 0
  if callback then
    last_ticket = last_ticket + 1
    ticket, callbacks[last_ticket] = last_ticket, callback
  end
  if channel then
    pcall(vim.rpcnotify, channel, "loom", ticket, method, params) -- It may have died this instant.
  else
    table.insert(backlog, { ticket, method, params })
    M.start()
  end
end

--- Like `request`, for what a new process is told anyway on `start`.
---@param method string
---@param params table
---@param callback? fun(result: any)
function M.update(method, params, callback)
  if channel then
    M.request(method, params, callback)
  end
end

---@param callback? fun()
function M.configure(callback)
  M.update("configure", config.get(), callback)
end

return M
