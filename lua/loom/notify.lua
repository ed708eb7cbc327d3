--- Telling the user something, in full and never with a hit-enter prompt.
local cmdline = require("loom.cmdline")
local page = require("loom.ui.page")

local READING_MS = 8000
local ABOVE_MESSAGES = 201 -- A z-index.

local timer = assert(vim.uv.new_timer())
local namespace = vim.api.nvim_create_namespace("loom.notify")
local group = vim.api.nvim_create_augroup("loom.notify", {})
local banner = -1

local function hide_banner()
  timer:stop()
  vim.on_key(nil, namespace)
  vim.api.nvim_clear_autocmds({ group = group })
  pcall(vim.api.nvim_win_close, banner, true)
end

--- A window over the command line, which itself may be too short, absent, or taken by `-- TERMINAL --`.
---@param line string
---@param highlight string
local function show_banner(line, highlight)
  local buf = page.buffer()
  page.write(buf, 0, { line })
  banner = vim.api.nvim_open_win(buf, false, {
    relative = "editor",
    anchor = "SW",
    row = vim.o.lines,
    col = 0,
    width = vim.o.columns,
    height = 1,
    zindex = ABOVE_MESSAGES,
    style = "minimal",
    border = "none",
    focusable = false,
    noautocmd = true,
  })
  local options = vim.wo[banner][0]
  options.wrap, options.winbar, options.winblend = true, "", 0
  options.winhighlight = "NormalFloat:" .. highlight
  local rows = vim.api.nvim_win_text_height(banner, {}).all
  vim.api.nvim_win_set_config(banner, { height = math.max(rows, vim.o.cmdheight) })

  timer:start(READING_MS, 0, vim.schedule_wrap(hide_banner))
  vim.api.nvim_create_autocmd({ "CmdlineEnter", "VimResized" }, { group = group, callback = hide_banner })
  -- Typing to an agent or into a file leaves it there. A command may have a message of its own.
  vim.on_key(function(_, typed)
    if typed ~= "" and vim.fn.mode() == "n" then
      hide_banner()
    end
  end, namespace)
end

--- Neovim's own `vim.notify` is called too, for the sake of `:messages`.
---@param line string
---@param level "INFO"|"WARN"|"ERROR"
local function show_without_plugin(line, level)
  hide_banner()
  local more, messagesopt = vim.o.more, vim.o.messagesopt
  vim.o.more, vim.o.messagesopt = false, "wait:0," .. messagesopt:match("history:%d+") -- No prompts.
  -- As an error, it would also abort a running mapping and drop typed keys.
  vim.notify(line, level == "INFO" and vim.log.levels.INFO or vim.log.levels.WARN)
  vim.cmd.redraw()
  vim.o.more, vim.o.messagesopt = more, messagesopt
  show_banner(line, level == "INFO" and "Normal" or "WarningMsg")
end

---@param text string
---@param level? "INFO"|"WARN"|"ERROR"
return function(text, level)
  level = level or "INFO"
  local line = "loom: " .. text:gsub("%c+", " ")
  cmdline.when_free(function()
    local is_built_in = debug.getinfo(vim.notify, "S").source:find("vim/[_%w/]*editor")
    if is_built_in then
      show_without_plugin(line, level)
    else
      vim.notify(line, vim.log.levels[level])
    end
  end)
end
