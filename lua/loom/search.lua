--- A search that stays current: one request at a time, and another when the query or the index has changed.
local host = require("loom.host")

local M = {}

---@class loom.SearchParams
---@field query? string
---@field all? boolean Every project, not only this one.
---@field limit? integer
---@field width? integer Of the lines.

---@class loom.SearchResult: loom.Page
---@field items loom.Session[] One for each line.
---@field query string
---@field title string
---@field more boolean Whether the limit cut it short.
---@field complete boolean Whether the index is up to date.

---@class loom.Search
---@field params { query: string, all: boolean, limit: integer, width: integer, cwd: string }
---@field private on_result fun(result: loom.SearchResult)
---@field private asking boolean
---@field private outdated boolean
local Search = {}
Search.__index = Search

---@type table<loom.Search, true>
local open = {}

--- Changes some of the parameters, and searches again.
---@param params? loom.SearchParams
function Search:set(params)
  self.params = vim.tbl_extend("force", self.params, params or {})
  if self.asking then
    self.outdated = true
    return
  end
  local asked = self.params
  self.asking, self.outdated = true, false
  host.request("search", asked, function(result)
    self.asking = false
    if not open[self] then
      return
    end
    if self.outdated and result then
      self:set()
    end
    if result and vim.deep_equal(asked, self.params) then
      result.query = asked.query
      self.on_result(result)
    end
  end)
end

function Search:close()
  open[self] = nil
end

--- Brings the index up to date, and searches meanwhile.
function Search:refresh()
  host.request("refresh", { cwd = self.params.cwd })
  self:set()
end

---@param params loom.SearchParams
---@param on_result fun(result: loom.SearchResult)
---@return loom.Search
function M.start(params, on_result)
  local defaults =
    { query = "", all = false, limit = 100, width = 100, cwd = require("loom.actions").here().cwd }
  local search =
    setmetatable({ params = vim.tbl_extend("keep", params, defaults), on_result = on_result }, Search)
  search:refresh()
  open[search] = true
  return search
end

---@param method "set"|"refresh"
---@return fun()
local function for_all(method)
  return function()
    for search in pairs(open) do
      search[method](search)
    end
  end
end

host.on("history", for_all("set"))
host.on("acted", for_all("refresh"))
host.on("start", for_all("refresh"))

return M
