--- Where an agent's terminal is shown.
local config = require("loom.config")
local float = require("loom.ui.float")

local M = {}

local MIN_HEIGHT = 12 -- An agent's screen needs about this.

---@return loom.Box
local function box()
  return float.centred(math.floor(vim.o.columns * 0.9), math.floor(vim.o.lines * 0.85))
end

---@param win integer
---@return boolean
local function is_float(win)
  return vim.api.nvim_win_get_config(win).relative ~= ""
end

--- The last window in this tab that shows an agent.
---@param floating boolean
---@return integer?
local function agent_window(floating)
  return vim.iter(vim.api.nvim_tabpage_list_wins(0)):rfind(function(win)
    return is_float(win) == floating and vim.b[vim.api.nvim_win_get_buf(win)].loom_terminal ~= nil
  end)
end

--- Each opens a window on the buffer, or returns one in which to put it.
---@type table<string, fun(buf: integer): integer>
local layouts = {}

--- Agents share one column at the side. When that is full, the last gives up its window.
function layouts.split(buf)
  local neighbour = agent_window(false)
  if neighbour then
    local full = vim.api.nvim_win_get_height(neighbour) <= 2 * MIN_HEIGHT
    return full and neighbour or vim.api.nvim_open_win(buf, false, { split = "below", win = neighbour })
  end
  local width = math.max(math.floor(vim.o.columns * config.get().terminal.width), 1)
  local win = vim.api.nvim_open_win(buf, false, { split = "right", win = -1, width = width })
  vim.wo[win].winfixwidth = true
  return win
end

function layouts.float(buf)
  local look = { relative = "editor", border = float.border(), zindex = 40 }
  local win = agent_window(true) or vim.api.nvim_open_win(buf, false, vim.tbl_extend("error", box(), look))
  local terminal = vim.b[buf].loom_terminal
  local title = terminal and ("%s in %s"):format(terminal.agent, vim.fs.basename(terminal.cwd))
  float.label(win, "title", title or "") -- A float has no statusline to say whose it is.
  vim.w[win].loom_float = true
  return win
end

function layouts.tab(buf)
  vim.cmd("tab sbuffer " .. buf)
  return vim.api.nvim_get_current_win()
end

function layouts.current(buf)
  return vim.wo.winfixbuf and layouts.split(buf) or vim.api.nvim_get_current_win()
end

--- Puts a buffer in a window, whatever unsaved work that hides.
---@param win integer
---@param buf integer
local function fill(win, buf)
  vim.api.nvim_win_call(win, function()
    -- From one terminal to the next, the alternate buffer stays the user's own.
    vim.cmd.buffer({ buf, mods = { hide = true, keepalt = vim.bo.buftype == "terminal" } })
  end)
  if vim.b[buf].loom_terminal then
    vim.wo[win][0].cursorline = false
  end
end

--- Puts a buffer in another's windows, and deletes the other.
---@param buf integer
---@param replaced integer
---@return integer? win One of those windows.
function M.take_over(buf, replaced)
  local wins = vim.fn.win_findbuf(replaced)
  for _, win in ipairs(wins) do
    fill(win, buf)
  end
  if vim.api.nvim_buf_is_valid(replaced) then
    vim.api.nvim_buf_delete(replaced, { force = true })
  end
  return wins[1]
end

--- Goes to a window on the buffer, which it opens if there is none.
---@param buf integer
function M.show(buf)
  local win = vim.fn.bufwinid(buf)
  win = win ~= -1 and win or vim.fn.win_findbuf(buf)[1]
  if not win then
    win = layouts[config.get().terminal.layout](buf)
    fill(win, buf)
  end
  vim.api.nvim_set_current_win(win)
end

--- Takes the buffer off this tab. Its agent runs on.
---@param buf integer
function M.hide(buf)
  local win = vim.fn.bufwinid(buf)
  if config.get().terminal.layout == "current" or not pcall(vim.api.nvim_win_hide, win) then
    local previous = vim.api.nvim_win_call(win, function()
      return vim.fn.bufnr("#")
    end)
    fill(win, previous > 0 and previous ~= buf and previous or vim.api.nvim_create_buf(true, false))
  end
end

vim.api.nvim_create_autocmd("VimResized", {
  group = vim.api.nvim_create_augroup("loom.terminal.window", {}),
  callback = function()
    for _, win in ipairs(vim.api.nvim_list_wins()) do
      if vim.w[win].loom_float and is_float(win) then
        float.place(win, box())
      end
    end
  end,
})

return M
