--- The install's progress, in a corner. A message would not outlast the next key, or the picker's mode.
local float = require("loom.ui.float")
local page = require("loom.ui.page")

local M = {}

local WIDTH = 40

---@return { show: fun(step: string), close: fun() }
function M.start()
  local began, step = vim.uv.now(), ""
  local timer = assert(vim.uv.new_timer())
  ---@type integer?
  local win

  local function hide()
    pcall(vim.api.nvim_win_close, win or -1, true)
  end

  --- A new window each time follows the user through tabs, resizes and `:only`.
  local function draw()
    hide()
    local buf = page.buffer()
    page.write(buf, 0, { (" %-33s%3d s"):format(step .. "…", (vim.uv.now() - began) / 1000) })
    win = vim.api.nvim_open_win(buf, false, {
      relative = "editor",
      anchor = "SE",
      row = vim.o.lines - vim.o.cmdheight - 1,
      col = vim.o.columns,
      width = WIDTH,
      height = 1,
      style = "minimal",
      border = float.border(),
      title = " Setting up loom ",
      focusable = false,
      noautocmd = true,
    })
  end

  local redraw = vim.schedule_wrap(function()
    if not timer:is_closing() then
      draw()
    end
  end)
  timer:start(1000, 1000, redraw)

  return {
    show = function(new)
      step = new
      redraw()
    end,
    close = function()
      timer:close()
      hide()
    end,
  }
end

return M
