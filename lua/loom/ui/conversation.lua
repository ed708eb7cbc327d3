--- A whole conversation in a read-only buffer.
local float = require("loom.ui.float")
local host = require("loom.host")
local page = require("loom.ui.page")

local M = {}

---@param buf integer
---@param session loom.Session
---@param part integer
local function load(buf, session, part)
  host.request("conversation", { agent = session.agent, id = session.id, part = part }, function(result)
    if not result or not vim.api.nvim_buf_is_valid(buf) then
      return
    end
    page.write(buf, part == 0 and 0 or -1, result.lines)
    if result.more then
      load(buf, session, part + 1)
    else
      vim.bo[buf].readonly = true
      vim.bo[buf].filetype = "markdown"
    end
  end)
end

---@param session loom.Session
function M.open(session)
  float.close_all()
  local name = ("loom-conversation://%s/%s"):format(session.agent, session.id)
  if vim.fn.bufexists(name) == 1 then
    vim.api.nvim_buf_delete(vim.fn.bufadd(name), { force = true })
  end
  local buf = page.buffer()
  vim.api.nvim_buf_set_name(buf, name)
  local origin = vim.api.nvim_get_current_win()
  vim.cmd("tab sbuffer " .. buf)
  vim.wo[0][0].wrap = true
  vim.wo[0][0].linebreak = true
  vim.keymap.set("n", "q", function()
    vim.api.nvim_buf_delete(buf, { force = true }) -- `:quit` would end Neovim in its last window.
    pcall(vim.api.nvim_set_current_win, origin)
  end, { buffer = buf, desc = "Close" })
  load(buf, session, 0)
end

return M
