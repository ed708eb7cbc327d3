--- A window's actions: binding them to the user's keys, and listing them.
local config = require("loom.config")
local float = require("loom.ui.float")
local page = require("loom.ui.page")

local M = {}

---@class loom.Action
---@field name string As in the `keys` option.
---@field desc string
---@field hint? string Puts it in the window's footer.
---@field run fun()

---@param window string
---@param action { name: string }
---@return string[]
function M.of(window, action)
  local keys = config.get().keys[window][action.name] or {}
  return type(keys) == "table" and keys or { keys }
end

--- The modes for a key in a filter line, where a character must stay one.
---@param key string
---@return string[]
function M.typing_modes(key)
  return key:find("^<.+>") and { "n", "i" } or { "n" }
end

---@param buf integer
---@param window string
---@param actions loom.Action[]
---@param typing? boolean Text is typed here.
function M.bind(buf, window, actions, typing)
  for _, action in ipairs(actions) do
    for _, key in ipairs(M.of(window, action)) do
      local modes = typing and M.typing_modes(key) or "n"
      vim.keymap.set(modes, key, action.run, { buffer = buf, nowait = true, desc = action.desc })
    end
  end
end

--- As many hints as fit. The last one, for help, always does.
---@param window string
---@param actions loom.Action[]
---@param width integer
---@return string
function M.hints(window, actions, width)
  local hints = {}
  for _, action in ipairs(actions) do
    local key = M.of(window, action)[1]
    if action.hint and key then
      table.insert(hints, key:gsub("^<C%-(%a)>$", "^%1") .. " " .. action.hint)
    end
  end
  while #hints > 1 and #table.concat(hints, "  ") > width - 2 do
    table.remove(hints, #hints - 1)
  end
  return table.concat(hints, "  ")
end

--- Lists the keys in force, above the window.
---@param window string
---@param actions loom.Action[]
---@param notes? string[]
function M.help(window, actions, notes)
  local help = { lines = {}, spans = {} }
  for _, action in ipairs(actions) do
    local keys = table.concat(M.of(window, action), " ")
    if keys ~= "" then
      table.insert(help.spans, { #help.lines, 1, #keys + 1, "Key" })
      table.insert(help.lines, (" %-15s %s "):format(keys, action.desc))
    end
  end
  vim.list_extend(help.lines, notes or {})
  local buf = page.buffer()
  page.paint(buf, help)
  local width = math.max(unpack(vim.tbl_map(vim.fn.strdisplaywidth, help.lines)))
  local function box()
    return float.centred(width, #help.lines)
  end
  local typing = vim.fn.mode() == "i"
  local from = vim.api.nvim_get_current_win()
  local win = float.open(buf, box(), { enter = true, zindex = 46 })
  float.label(win, "title", "Keys")
  float.label(win, "footer", "q close")
  vim.cmd.stopinsert()
  local close = float.group({ win }, {
    resize = function()
      float.place(win, box())
    end,
    close = function() end,
  })
  for _, key in ipairs({ "q", "<Esc>", "<CR>", "g?" }) do
    vim.keymap.set("n", key, function()
      local returned = pcall(vim.api.nvim_set_current_win, from)
      close()
      if returned and typing then
        vim.cmd("startinsert!")
      end
    end, { buffer = buf, nowait = true })
  end
end

return M
