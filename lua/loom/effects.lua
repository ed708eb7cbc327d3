--- Carries out what Python has decided.
local host = require("loom.host")
local notify = require("loom.notify")

---@class loom.Launch
---@field argv string[]
---@field cwd string
---@field env table<string, string>
---@field unset string[]
---@field agent string
---@field id string
---@field stands_for string

---@alias loom.Choice { label: string, method: string, params: table }

--- Sends the request that follows from the user's answer.
---@param method string
---@param params table
---@param here table Where the user was when asked.
local function answer(method, params, here)
  if method == "press" then
    host.request(method, params)
  elseif method ~= "" then
    require("loom.actions").run(method, params, { here = here })
  end
end

---@type table<string, fun(effect: any)>
local effects = {}

---@param notice { text: string, level: "INFO"|"WARN"|"ERROR" }
function effects.notice(notice)
  notify(notice.text, notice.level)
end

---@param launch loom.Launch
function effects.launch(launch)
  require("loom.terminal").launch(launch)
end

---@param focus { buffer: integer, toggle: boolean }
function effects.focus(focus)
  require("loom.terminal").focus(focus.buffer, focus.toggle)
end

---@param ask { prompt: string, choices: loom.Choice[] }
function effects.ask(ask)
  local here = require("loom.actions").here()
  local function label(choice)
    return choice.label
  end
  vim.cmd.redraw()
  vim.ui.select(ask.choices, { prompt = ask.prompt, format_item = label, kind = "loom" }, function(choice)
    vim.cmd.redraw()
    if choice then
      answer(choice.method, choice.params, here)
    end
  end)
end

---@param input { prompt: string, method: string, params: table, field: string }
function effects.input(input)
  local here = require("loom.actions").here()
  vim.ui.input({ prompt = input.prompt }, function(text)
    input.params[input.field] = vim.trim(text or "")
    if input.params[input.field] ~= "" then
      answer(input.method, input.params, here)
    end
  end)
end

--- Waits for the command line, which may hold an earlier question, and for its window, which allows no other.
---@param effect { effect: string }
local function carry_out(effect)
  local freed = (vim.fn.getcmdtype() ~= "" and "CmdlineLeave")
    or (vim.fn.getcmdwintype() ~= "" and "CmdwinLeave")
  if freed then
    local retry = vim.schedule_wrap(function()
      carry_out(effect)
    end)
    vim.api.nvim_create_autocmd(freed, { once = true, callback = retry })
    return
  end
  local ok, problem = pcall(effects[effect.effect], effect)
  if not ok then
    notify(tostring(problem):match("E%d+: .*") or tostring(problem), "ERROR")
  end
end

host.on("down", require("loom.ui.float").close_all)
host.on("effect", vim.schedule_wrap(carry_out)) -- A question would hold up the host's other messages.
