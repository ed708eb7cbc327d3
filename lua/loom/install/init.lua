--- Runs the installer, install.py, in the background.
local programs = require("loom.install.programs")

local M = {}

--- Makes sure of the environment. `on_done` gets one line for the user if that failed.
---@param venv loom.Venv
---@param on_step fun(step: string)
---@param on_done fun(problem: string?)
function M.run(venv, on_step, on_done)
  on_step("Looking for Python")
  programs.find_python(venv.oldest_python, function(python)
    if not python then
      return on_done(("needs Python %s or later: install it, then try again"):format(venv.oldest_python))
    end
    programs.run(
      { python, "-I", venv.main, "--install", venv.plugin, venv.path, unpack(venv.requirements) },
      {
        detach = true, -- So that it finishes even if the user quits at once.
        stdout = vim.schedule_wrap(function(_, steps)
          for step in (steps or ""):gmatch("[^\n]+") do
            on_step(step)
          end
        end),
      },
      function(result)
        if result.code == 0 and result.signal == 0 then
          return on_done(nil)
        end
        on_done(result.stderr:match("([^\n]+)\n*$") or "the install was interrupted; try again")
      end
    )
  end)
end

return M
