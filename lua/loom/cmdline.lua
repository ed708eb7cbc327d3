local M = {}

--- Runs `work` shortly, but not while the user is on the command line, which may hold an earlier
--- question, or in its window, which allows no other.
---@param work fun()
function M.when_free(work)
  vim.schedule(function()
    local freed = (vim.fn.getcmdtype() ~= "" and "CmdlineLeave")
      or (vim.fn.getcmdwintype() ~= "" and "CmdwinLeave")
    if not freed then
      return work()
    end
    vim.api.nvim_create_autocmd(freed, {
      once = true,
      callback = function()
        M.when_free(work)
      end,
    })
  end)
end

return M
