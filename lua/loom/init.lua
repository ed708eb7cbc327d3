--- The public API. Each function loads what it needs, so that requiring this costs nothing.
---@class loom
local M = {}

---@class loom.Session
---@field agent string
---@field id string
---@field title? string
---@field cwd? string
---@field model? string
---@field branch? string
---@field path? string
---@field updated_at? string

---@param action string
---@param session? loom.Session
---@param params? table
local function act(action, session, params)
  local about = session and { agent = session.agent, id = session.id, home = session.cwd } or {}
  require("loom.actions").run(action, vim.tbl_extend("error", about, params or {}))
end

--- Optional: `vim.g.loom` takes the same table.
---@param options? table
function M.setup(options)
  require("loom.config").set(options)
  if package.loaded["loom.host"] then
    require("loom.host").configure()
  end
end

function M.tasks()
  require("loom.ui.tasks").open()
end

---@param opts? { query?: string, all?: boolean }
function M.sessions(opts)
  require("loom.ui.sessions").open(opts or {})
end

--- Resumes a session, or one whose id starts so. Without either, toggles this directory's.
---@param session? loom.Session|string
function M.resume(session)
  if type(session) == "string" then
    act("resume", nil, { id = session })
  else
    act(session and "resume" or "toggle", session)
  end
end

---@param agent? string
function M.new(agent)
  act("new", nil, { agent = agent })
end

---@param opts? { branch?: string, session?: loom.Session }
function M.worktree(opts)
  opts = opts or {}
  act("worktree", opts.session, { branch = opts.branch })
end

--- Removes the worktree in which a session ran, else the current one, else asks which.
---@param session? loom.Session
function M.remove_worktree(session)
  act("remove_worktree", session)
end

--- Keeps a session, or stops keeping it.
---@param session loom.Session
function M.keep(session)
  act("toggle_keep", session)
end

--- Opens the whole conversation in a buffer.
---@param session loom.Session
function M.conversation(session)
  require("loom.ui.conversation").open(session)
end

function M.next()
  act("next")
end

--- Clears the block under the cursor, else this terminal's session, else asks which.
function M.dismiss()
  require("loom.ui.tasks").dismiss()
end

--- Starts a search. `on_result` is called for each query, and again whenever the index has more.
---@param params loom.SearchParams
---@param on_result fun(result: loom.SearchResult)
---@return loom.Search
function M.search(params, on_result)
  return require("loom.search").start(params, on_result)
end

--- Paints a session's preview into a buffer, at the match of the last search.
---@param session loom.Session
---@param target { buf: integer, win?: integer, on_paint?: fun(preview: loom.Preview) }
function M.preview(session, target)
  require("loom.ui.preview").show(session, target)
end

--- Cached text such as `! 1  ● 2  ✓ 4/7`.
---@return string
function M.statusline()
  return require("loom.status").get().text
end

---@return loom.Counts
function M.counts()
  return require("loom.status").get().counts
end

return M
