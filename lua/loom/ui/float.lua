--- Loom's floating windows.
local config = require("loom.config")

local M = {}

---@alias loom.Box { row: integer, col: integer, width: integer, height: integer }

--- What closes each group of windows that is open.
---@type table<integer, fun()>
local closers = {}

--- The border carries titles and keys, so where 'winborder' has none, a blank one stands in.
---@return string|string[]
function M.border()
  local chosen = vim.o.winborder
  if chosen == "none" or chosen == "shadow" then
    return "solid"
  elseif chosen ~= "" then
    return chosen:find(",") and vim.split(chosen, ",") or chosen
  end
  return config.get().marks == "ascii" and { "+", "-", "+", "|" } or "rounded"
end

--- The inside of a centred window, as large as asked or as fits.
---@param width integer
---@param height integer
---@return loom.Box
function M.centred(width, height)
  local rows = vim.o.lines - vim.o.cmdheight - 1
  width = math.max(math.min(width, vim.o.columns - 2), 1)
  height = math.max(math.min(height, rows - 2), 1)
  return {
    width = width,
    height = height,
    row = math.max(math.floor((rows - height - 2) / 2), 0),
    col = math.max(math.floor((vim.o.columns - width - 2) / 2), 0),
  }
end

--- The window from which the user came to loom's, or else the current one.
---@return integer
function M.origin()
  local origin = vim.w.loom_origin
  return origin and vim.api.nvim_win_is_valid(origin) and origin or vim.api.nvim_get_current_win()
end

---@param buf integer
---@param box loom.Box
---@param opts { enter?: boolean, zindex?: integer }
---@return integer
function M.open(buf, box, opts)
  local origin = M.origin()
  local look = { relative = "editor", style = "minimal", border = M.border(), zindex = opts.zindex or 45 }
  local win = vim.api.nvim_open_win(buf, false, vim.tbl_extend("error", box, look))
  vim.w[win].loom_origin = origin
  for option, value in pairs({
    wrap = false,
    foldenable = false,
    scrolloff = 0,
    sidescrolloff = 0,
    scrollbind = false,
    cursorbind = false,
    winbar = "",
    winfixbuf = true,
  }) do
    vim.wo[win][0][option] = value
  end
  if opts.enter then
    vim.api.nvim_set_current_win(win)
  end
  return win
end

---@param win integer
---@param box loom.Box
function M.place(win, box)
  vim.api.nvim_win_set_config(win, vim.tbl_extend("error", box, { relative = "editor" }))
end

--- Sets the text in the border, which unlike a statusline's is never evaluated.
---@param win integer
---@param place "title"|"footer"
---@param text string
function M.label(win, place, text)
  if vim.w[win]["loom_" .. place] ~= text then
    vim.w[win]["loom_" .. place] = text
    local groups = { "FloatBorder", place == "title" and "FloatTitle" or "LoomDim" }
    vim.api.nvim_win_set_config(win, { [place] = text ~= "" and { { " " .. text .. " ", groups } } or "" })
  end
end

--- Makes windows live and close together. They close too when the user goes to an ordinary window.
---@param wins integer[]
---@param on { resize: fun(), close: fun() }
---@return fun() close
function M.group(wins, on)
  local group = vim.api.nvim_create_augroup("loom.float." .. wins[1], {})
  local function close()
    if not closers[group] then
      return
    end
    closers[group] = nil
    vim.api.nvim_del_augroup_by_id(group)
    on.close()
    local origin = vim.list_contains(wins, vim.api.nvim_get_current_win()) and M.origin()
    for _, win in ipairs(wins) do
      pcall(vim.api.nvim_win_close, win, true)
    end
    if origin then
      pcall(vim.api.nvim_set_current_win, origin)
    end
  end
  vim.api.nvim_create_autocmd("VimResized", { group = group, callback = on.resize })
  vim.api.nvim_create_autocmd("WinClosed", {
    group = group,
    pattern = vim.tbl_map(tostring, wins),
    callback = close,
  })
  vim.api.nvim_create_autocmd("WinEnter", {
    group = group,
    callback = function()
      if vim.api.nvim_win_get_config(0).relative == "" then
        vim.schedule(close)
      end
    end,
  })
  closers[group] = close
  return close
end

function M.close_all()
  for _, close in pairs(closers) do
    close()
  end
end

return M
