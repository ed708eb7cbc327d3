local M = {}

---@class loom.Config
---@field python? string An interpreter that has loom's dependencies. Setting it skips the installer.
---@field agent? string The agent for new sessions. Unset, it is the first that is installed.
M.defaults = {
  --- Each agent's command, with your own flags.
  agents = {
    claude = { cmd = { "claude" } },
    codex = { cmd = { "codex" } },
    gemini = { cmd = { "gemini" } },
  },
  --- Switch task lists on for the agents that loom launches.
  task_tools = true,
  --- Hide blocks that have been quiet for longer.
  stale = "1h",
  --- Say when an agent starts waiting or ends a turn.
  notify = true,
  --- "all" keeps a copy of every session.
  keep = "manual",
  marks = "unicode",
  terminal = {
    layout = "split",
    --- The split's share of the editor's width.
    width = 0.45,
  },
  --- For each action a key, a list of keys, or false.
  ---@type table<string, table<string, string|string[]|false>>
  keys = {
    tasks = {
      expand = "<CR>",
      open = "o",
      dismiss = "x",
      dismiss_all = "X",
      undo = "u",
      stale = "s",
      next_block = "]]",
      previous_block = "[[",
      worktree = "w",
      remove_worktree = "W",
      delete_tasks = "D",
      help = "g?",
      close = { "q", "<Esc>" },
    },
    sessions = {
      resume = "<CR>",
      next = { "<C-n>", "<Down>", "j" },
      previous = { "<C-p>", "<Up>", "k" },
      scope = "<C-a>",
      conversation = "<C-o>",
      worktree = "<C-t>",
      remove_worktree = "<C-x>",
      keep = "<C-s>",
      scroll_down = "<C-f>",
      scroll_up = "<C-b>",
      help = { "<C-g>", "g?" },
      close = { "<Esc>", "<C-c>", "q" },
    },
  },
}

---@alias loom.Rule fun(value: any): boolean, string Whether the value will do, and what would.

---@param choices string[]
---@return loom.Rule
local function one_of(choices)
  return function(value)
    return vim.list_contains(choices, value), "one of " .. table.concat(choices, ", ")
  end
end

---@param value any
---@return boolean
local function is_word(value)
  return type(value) == "string" and value ~= ""
end

---@param value any
---@return boolean
local function is_words(value)
  return is_word(value) or (vim.islist(value) and #value > 0 and vim.iter(value):all(is_word))
end

--- By a pattern for the option's name. Any other option needs the type of its default.
---@type table<string, loom.Rule>
local rules = {
  ["^agent$"] = one_of(vim.fn.sort(vim.tbl_keys(M.defaults.agents))),
  ["^stale$"] = one_of({ "30m", "1h", "4h", "12h", "24h", "never" }),
  ["^keep$"] = one_of({ "manual", "all" }),
  ["^marks$"] = one_of({ "unicode", "ascii" }),
  ["^terminal%.layout$"] = one_of({ "split", "float", "tab", "current" }),
  ["^terminal%.width$"] = function(value)
    return type(value) == "number" and value > 0 and value < 1, "a number between 0 and 1"
  end,
  ["^python$"] = function(value)
    return is_word(value), "a path"
  end,
  ["%.cmd$"] = function(value)
    return is_words(value), "a program, or a list of a program and its flags"
  end,
  ["^keys%.%w+%."] = function(value)
    return value == false or is_words(value), "a key, a list of keys, or false"
  end,
}

---@param name string
---@param default any
---@return loom.Rule
local function rule_for(name, default)
  for pattern, rule in pairs(rules) do
    if name:find(pattern) then
      return rule
    end
  end
  return function(value)
    return type(value) == type(default), "a " .. type(default)
  end
end

---@class loom.ConfigProblems
---@field invalid string[]
---@field unknown string[]

--- Lays the user's options over the defaults. A bad value leaves its default in place.
---@param into table
---@param given table
---@param prefix string
---@param problems loom.ConfigProblems
local function merge(into, given, prefix, problems)
  for key, value in pairs(given) do
    local name, default = prefix .. tostring(key), into[key]
    local valid, wanted = rule_for(name, default)(value)
    if default == nil and name ~= "python" and name ~= "agent" then
      table.insert(problems.unknown, name)
    elseif not valid then
      table.insert(problems.invalid, ("option %s must be %s"):format(name, wanted))
    elseif type(default) == "table" and not vim.islist(default) then
      merge(default, value, name .. ".", problems)
    else
      into[key] = (key == "cmd" and type(value) == "string") and { value } or value
    end
  end
end

---@type table?, loom.Config?
local given, current

--- The options in force, and what was wrong with those given.
---@return loom.Config, loom.ConfigProblems
function M.resolve()
  local config, problems = vim.deepcopy(M.defaults), { invalid = {}, unknown = {} }
  for _, options in ipairs({ vim.g.loom or {}, given or {} }) do
    if type(options) == "table" then
      merge(config, options, "", problems)
    else
      table.insert(problems.invalid, "the options must be a table")
    end
  end
  return config, problems
end

---@return loom.Config
function M.get()
  if not current then
    local problems
    current, problems = M.resolve()
    if problems.invalid[1] then
      require("loom.notify")(problems.invalid[1], "ERROR")
    end
  end
  return current
end

---@param options? table
function M.set(options)
  given, current = options, nil
end

return M
