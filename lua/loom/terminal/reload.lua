--- Reloads the buffers that agents edit, for as long as one of loom's terminals runs.
local watch = require("loom.terminal.watch")

local M = {}

local INTERVAL_MS = 500

local timer = assert(vim.uv.new_timer())

--- A buffer with unsaved changes is left alone: Neovim asks about it when it is written.
---@param buf integer
local function reload(buf)
  local name, options = vim.api.nvim_buf_get_name(buf), vim.bo[buf]
  if options.buftype ~= "" or options.modified or name == "" then
    return
  end
  local file = vim.uv.fs_stat(name)
  local autoread = vim.F.if_nil(options.autoread, vim.go.autoread)
  if not file or file.type ~= "file" or not autoread then
    return
  end
  if vim.api.nvim_buf_get_offset(buf, vim.api.nvim_buf_line_count(buf)) > 1 then
    vim.cmd("silent! checktime " .. buf)
  elseif file.size > 1 then -- For a file that was made after its buffer, :checktime would prompt.
    vim.api.nvim_buf_call(buf, function()
      vim.cmd("silent! edit")
    end)
  end
end

local function check()
  if vim.fn.mode() == "c" or vim.fn.getcmdwintype() ~= "" then
    return
  end
  local running = false
  for _, buf in ipairs(vim.tbl_filter(vim.api.nvim_buf_is_loaded, vim.api.nvim_list_bufs())) do
    running = running or (vim.b[buf].loom_terminal ~= nil and watch.is_running(buf))
    reload(buf)
  end
  if not running then
    timer:stop()
  end
end

function M.start()
  timer:start(INTERVAL_MS, INTERVAL_MS, vim.schedule_wrap(check))
end

return M
