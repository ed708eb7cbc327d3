--- Asking Python to act. It answers with effects.
local float = require("loom.ui.float")
local host = require("loom.host")

local M = {}

--- The directory and buffer of the user's own window, also from within one of loom's.
---@param win? integer
---@return { cwd: string, buffer: integer, path: string }
function M.here(win)
  win = win or float.origin()
  return {
    cwd = vim.api.nvim_win_call(win, vim.fn.getcwd),
    buffer = vim.api.nvim_win_get_buf(win),
    path = vim.env.PATH or "",
  }
end

---@param action string
---@param params table
---@param opts? { target?: string, here?: table } `target` is a line of the board, and stands for its session.
function M.run(action, params, opts)
  opts = opts or {}
  require("loom.terminal.watch").report()
  host.request(
    "act",
    { action = action, params = params, here = opts.here or M.here(), target = opts.target }
  )
end

return M
