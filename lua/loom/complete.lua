--- Completion of the commands' arguments.
local M = {}

local PATIENCE_MS = 1000 -- Completion can't answer later, so it alone waits for Python.

---@param candidates string[]
---@param lead string
---@return string[]
local function starting(candidates, lead)
  return vim.tbl_filter(function(candidate)
    return vim.startswith(candidate, lead)
  end, candidates)
end

---@return string[]
local function agents()
  return vim.fn.sort(vim.tbl_keys(require("loom.config").get().agents))
end

---@param lead string
---@return string[]
function M.LoomNew(lead)
  return starting(agents(), lead)
end

---@param lead string
---@return string[]
function M.LoomSessions(lead)
  local filters = { "branch:", "dir:", "file:" }
  for _, group in ipairs({
    { "agent:", agents() },
    { "is:", { "running", "pinned", "kept", "expiring", "headless", "archived", "unresumable" } },
    { "since:", { "today", "yesterday", "1w", "1mo" } },
  }) do
    for _, value in ipairs(group[2]) do
      table.insert(filters, group[1] .. value)
    end
  end
  return starting(filters, lead)
end

---@param lead string
---@return string[]
function M.LoomResume(lead)
  local found = { items = {}, complete = false }
  local search = require("loom").search({ query = lead, all = lead ~= "" }, function(result)
    found = result
  end)
  vim.wait(PATIENCE_MS, function()
    return found.complete
  end, 2)
  search:close()
  local ids = vim.tbl_map(function(session)
    return session.id
  end, found.items)
  return starting(ids, lead)
end

---@param lead string
---@return string[]
function M.LoomWorktree(lead)
  local names
  require("loom.host").request("branches", { cwd = require("loom.actions").here().cwd }, function(result)
    names = result or {}
  end)
  vim.wait(PATIENCE_MS, function()
    return names ~= nil
  end, 2)
  return starting(names or {}, lead)
end

return M
