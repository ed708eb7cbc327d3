--- Carries out what Python has decided.
local cmdline = require("loom.cmdline")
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

host.on("down", require("loom.ui.float").close_all)
-- Never at once: a question would hold up the host's other messages.
host.on("effect", function(effect)
  cmdline.when_free(function()
    host.guarded(effects[effect.effect], effect)
  end)
end)
