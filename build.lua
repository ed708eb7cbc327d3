--- Installs loom's Python packages ahead of first use. lazy.nvim runs this, and so can `nvim -l build.lua`.
if vim.fn.has("nvim-0.11") == 0 then
  error("loom: needs Neovim 0.11 or later", 0)
end

local root = vim.fn.fnamemodify(debug.getinfo(1, "S").source:sub(2), ":p:h")
if not vim.list_contains(vim.api.nvim_list_runtime_paths(), root) then
  vim.opt.runtimepath:prepend(root)
end

local python = require("loom.python")
if python.given() then
  return
end

local steps, done, problem = {}, false, nil
require("loom.install").run(python.venv(), function(step)
  table.insert(steps, step)
end, function(why)
  done, problem = true, why
end)

while not done do
  local step = table.remove(steps, 1)
  if coroutine.running() then
    coroutine.yield(step) -- lazy.nvim shows it, and keeps the editor going.
  elseif step then
    print(step)
  else
    vim.wait(20)
  end
end
if problem then
  error("loom: " .. problem, 0)
end
