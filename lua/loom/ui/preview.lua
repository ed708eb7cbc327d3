--- A session's preview, in loom's picker or in another.
local host = require("loom.host")
local page = require("loom.ui.page")

local M = {}

---@class loom.Preview: loom.Page
---@field focus? [integer, integer] The line and byte of the match. Without one, the end is shown.
---@field title string The directory, the model and the size of the context.
---@field footer string The edited files.

local last_asked = 0

--- With 'smoothscroll', `zb` hides the end when the top line wraps, and `G` when the last fills the window.
---@param win integer
---@return string
local function keys_to_the_end(win)
  local last_height = vim.api.nvim_win_text_height(win, { start_row = -1 }).all
  return last_height >= vim.api.nvim_win_get_height(win) and "G$zb" or "ztG$"
end

---@param win integer
---@param focus? [integer, integer]
local function scroll(win, focus)
  vim.wo[win][0].wrap = true
  vim.wo[win][0].linebreak = true
  vim.wo[win][0].smoothscroll = true
  vim.wo[win][0].fillchars = "eob: ,lastline: "
  vim.api.nvim_win_call(win, function()
    vim.api.nvim_win_set_cursor(win, focus or { 1, 0 })
    vim.cmd("normal! " .. (focus and "zz" or keys_to_the_end(win)))
  end)
end

---@param session loom.Session
---@param target { buf: integer, win?: integer, on_paint?: fun(preview: loom.Preview) }
function M.show(session, target)
  last_asked = last_asked + 1
  local asked = last_asked
  local width = target.win and vim.api.nvim_win_get_width(target.win) or 80
  local params = { agent = session.agent, id = session.id, width = width - 2 }
  host.request("preview", params, function(preview)
    if not preview or asked ~= last_asked or not vim.api.nvim_buf_is_valid(target.buf) then
      return
    end
    page.paint(target.buf, preview)
    if target.win and vim.api.nvim_win_is_valid(target.win) then
      scroll(target.win, preview.focus)
    end
    if target.on_paint then
      target.on_paint(preview)
    end
  end)
end

--- Drops the reply that is on its way.
function M.cancel()
  last_asked = last_asked + 1
end

return M
