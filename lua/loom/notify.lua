local READING_MS = 8000
local mode_timer = assert(vim.uv.new_timer())

--- `-- TERMINAL --` or `-- INSERT --` would be drawn over the line at once, so it is held back for a while.
local function hold_back_mode()
  -- `nt` too: after a launch, Terminal mode may be about to start.
  if vim.fn.mode(true):find("[it]") and (vim.o.showmode or mode_timer:is_active()) then
    vim.o.showmode = false
    local restore = vim.schedule_wrap(function()
      vim.o.showmode = true
    end)
    mode_timer:start(READING_MS, 0, restore)
  end
end

--- Shows one line, and never a hit-enter prompt.
---@param text string
---@param level? "INFO"|"WARN"|"ERROR"
return function(text, level)
  -- A moment later, because a change of mode that is under way would wipe the command line.
  vim.defer_fn(function()
    local line = "loom: " .. text:gsub("%c+", " ")
    -- A notification plugin has room for all of it. The command line hasn't.
    local built_in = debug.getinfo(vim.notify, "S").source:find("vim/[_%w/]*editor")
    if built_in then
      -- A floating window has no statusline, so its ruler takes the end of the line.
      local ruler = vim.o.ruler and vim.api.nvim_win_get_config(0).relative ~= "" and 19 or 0
      local room = math.max(math.min(vim.v.echospace, vim.o.columns - ruler), 12)
      if vim.fn.strdisplaywidth(line) > room then
        line = vim.fn.matchstr(line, ([[^.*\%%<%dv]]):format(room + 1)) .. "…"
      end
      hold_back_mode()
      vim.cmd.redraw()
    end
    -- As an error, the built-in one would also abort a running mapping and drop typed keys.
    vim.notify(line, vim.log.levels[built_in and level == "ERROR" and "WARN" or level or "INFO"])
  end, 10)
end
