--- The `loom` component: the agents' counts, in the colour of `LoomWaiting` while one waits for the user.
require("loom.ui.highlights")
local loom = require("loom")

local Component = require("lualine.component"):extend()

--- Runs again for each colour scheme.
---@param options table
function Component:init(options)
  Component.super.init(self, options)
  -- Only the foreground: a link would punch a hole in the section's background.
  local colour = require("lualine.utils.utils").extract_highlight_colors("LoomWaiting", "fg")
  self.waiting = self:create_hl({ fg = colour, gui = "bold" }, "waiting")
  vim.api.nvim_create_autocmd("User", {
    group = vim.api.nvim_create_augroup("loom.lualine", {}),
    pattern = "LoomUpdate",
    callback = function()
      require("lualine").refresh()
    end,
  })
end

--- The text holds nothing that an agent wrote, so it needs no escaping.
---@return string
function Component:update_status()
  return (loom.counts().waiting > 0 and self:format_hl(self.waiting) or "") .. loom.statusline()
end

return Component
