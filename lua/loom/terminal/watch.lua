--- Tells Python about every terminal of this editor, loom's or not: its process, title and focus.
local host = require("loom.host")

local M = {}

---@type table<integer, number>
local started_at = {}
local editor_focused = true
local due = false

---@param buf integer
---@return boolean
function M.is_running(buf)
  local job = vim.b[buf].terminal_job_id
  return job ~= nil and not vim.b[buf].loom_exited and pcall(vim.fn.jobpid, job)
end

---@return integer[]
local function terminals()
  return vim.tbl_filter(function(buf)
    return started_at[buf] ~= nil and vim.api.nvim_buf_is_loaded(buf)
  end, vim.api.nvim_list_bufs())
end

---@param buf integer
---@return table
local function describe(buf)
  return vim.tbl_extend("error", vim.b[buf].loom_terminal or {}, {
    buffer = buf,
    pid = vim.b[buf].terminal_job_pid,
    title = vim.b[buf].term_title,
    started_at = started_at[buf],
    focused = editor_focused and buf == vim.api.nvim_get_current_buf(),
    exited = not M.is_running(buf),
  })
end

function M.report()
  due = false
  if next(started_at) then
    host.update("terminals", { terminals = vim.tbl_map(describe, terminals()) })
  end
end

function M.report_soon()
  if not due then
    due = true
    vim.schedule(M.report)
  end
end

---@param buf integer
---@param at number
local function add(buf, at)
  if vim.b[buf].terminal_job_pid then
    started_at[buf] = at
    -- No event tells of a new title, and only Vimscript can watch a variable. The callback must
    -- be Lua itself: a Vimscript one polls for CTRL-C inside the event loop, and Neovim aborts.
    -- It requires this module only when called, as the module may still be loading now.
    local callback = "function() require'loom.terminal.watch'.report_soon() end"
    vim.api.nvim_buf_call(buf, function()
      vim.cmd(([[call dictwatcheradd(b:, 'term_title', luaeval("%s"))]]):format(callback))
    end)
  end
end

vim.api.nvim_create_autocmd(
  { "TermOpen", "TermClose", "BufEnter", "BufUnload", "FocusGained", "FocusLost" },
  {
    group = vim.api.nvim_create_augroup("loom.terminal.watch", {}),
    callback = function(event)
      if event.event == "TermOpen" then
        local seconds, microseconds = vim.uv.gettimeofday()
        add(event.buf, seconds + microseconds / 1e6)
      elseif event.event == "TermClose" and vim.api.nvim_buf_is_valid(event.buf) then
        vim.b[event.buf].loom_exited = true
      elseif vim.startswith(event.event, "Focus") then
        editor_focused = event.event == "FocusGained"
      end
      M.report_soon()
    end,
  }
)

for _, buf in ipairs(vim.api.nvim_list_bufs()) do
  add(buf, 0)
end
host.on("start", M.report)

return M
