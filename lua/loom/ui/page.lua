--- Scratch buffers, and painting Python's pages into them.
require("loom.ui.highlights")

local M = {}

local namespace = vim.api.nvim_create_namespace("loom")

---@class loom.Page
---@field lines string[]
---@field spans [integer, integer, integer, string][] Row, first and last byte, and group.

--- An agent's text can do nothing in such a buffer: it has no file, no undo and no modelines.
---@return integer
function M.buffer()
  local buf = vim.api.nvim_create_buf(false, true)
  vim.bo[buf].bufhidden = "wipe"
  vim.bo[buf].modeline = false
  vim.bo[buf].undolevels = -1
  return buf
end

--- Replaces the lines from `first` on.
---@param buf integer
---@param first integer
---@param lines string[]
function M.write(buf, first, lines)
  vim.bo[buf].modifiable = true
  vim.api.nvim_buf_set_lines(buf, first, -1, false, lines)
  vim.bo[buf].modifiable = false
end

---@param buf integer
---@param page loom.Page
---@param above? loom.Page Goes before it.
function M.paint(buf, page, above)
  above = above or { lines = {}, spans = {} }
  vim.api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
  M.write(buf, 0, vim.list_extend(vim.list_slice(above.lines), page.lines))
  for _, part in ipairs({ above, page }) do
    local offset = part == page and #above.lines or 0
    for _, span in ipairs(part.spans) do
      vim.api.nvim_buf_set_extmark(buf, namespace, span[1] + offset, span[2], {
        end_col = span[3],
        hl_group = "Loom" .. span[4],
      })
    end
  end
end

return M
