if vim.g.loaded_loom then
  return
end
vim.g.loaded_loom = true

if vim.fn.has("nvim-0.11") == 0 then
  vim.api.nvim_echo({ { "loom: needs Neovim 0.11 or later", "WarningMsg" } }, true, {})
  return
end

-- No plugin manager makes the help tags of a plain clone, nor lazy.nvim those of a `dir`.
local doc = vim.fn.fnamemodify(debug.getinfo(1, "S").source:sub(2), ":p:h:h") .. "/doc"
if
  vim.fn.getftime(doc .. "/tags") < vim.fn.getftime(doc .. "/loom.txt") and vim.fn.filewritable(doc) == 2
then
  vim.cmd("silent! helptags " .. vim.fn.fnameescape(doc))
end

---@param name string
---@param opts vim.api.keyset.user_command
---@param run fun(loom: loom, argument: string?, bang: boolean)
local function command(name, opts, run)
  if opts.nargs then
    opts.complete = function(lead)
      return require("loom.complete")[name](lead)
    end
  end
  vim.api.nvim_create_user_command(name, function(call)
    local argument = vim.trim(call.args)
    run(require("loom"), argument ~= "" and argument or nil, call.bang)
  end, opts)
end

command("LoomTasks", { desc = "Show what every agent is doing" }, function(loom)
  loom.tasks()
end)
command("LoomSessions", { desc = "Find a conversation", nargs = "*", bang = true }, function(loom, query, all)
  loom.sessions({ query = query, all = all })
end)
command(
  "LoomResume",
  { desc = "Resume a session, or toggle this directory's", nargs = "?" },
  function(loom, id)
    loom.resume(id)
  end
)
command("LoomNew", { desc = "Start an agent", nargs = "?" }, function(loom, agent)
  loom.new(agent)
end)
command("LoomWorktree", { desc = "Fork a conversation into a worktree", nargs = "?" }, function(loom, branch)
  loom.worktree({ branch = branch })
end)
command("LoomNext", { desc = "Go to the longest-waiting agent" }, function(loom)
  loom.next()
end)

for _, name in ipairs({ "tasks", "sessions", "resume", "next", "dismiss", "worktree" }) do
  vim.keymap.set(
    { "n", "t" },
    ("<Plug>(loom-%s)"):format(name),
    ("<Cmd>lua require('loom').%s()<CR>"):format(name)
  )
end

vim.api.nvim_create_autocmd("BufReadCmd", {
  group = vim.api.nvim_create_augroup("loom", {}),
  pattern = "loom://*",
  desc = "Resume the agents of a restored session",
  callback = function(event)
    require("loom.terminal").restore(event.buf)
  end,
})
