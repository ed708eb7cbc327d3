--- Every highlight group, as a default link to a standard one.
local M = {}

M.links = {
  LoomActivity = "Comment",
  LoomAgent = "Identifier",
  LoomBlocked = "DiagnosticWarn",
  LoomBranch = "String",
  LoomCancelled = "Comment",
  LoomCode = "String",
  LoomCompleted = "DiagnosticOk",
  LoomCorrected = "Comment",
  LoomDescription = "Comment",
  LoomDim = "Comment",
  LoomDirectory = "Directory",
  LoomExpiring = "DiagnosticWarn",
  LoomHeader = "Title",
  LoomIdle = "Comment",
  LoomInProgress = "DiagnosticInfo",
  LoomKept = "DiagnosticHint",
  LoomKey = "Special",
  LoomMatch = "Search",
  LoomPending = "@none",
  LoomPinned = "DiagnosticInfo",
  LoomRunning = "DiagnosticOk",
  LoomSelected = "CursorLine",
  LoomStopped = "DiagnosticError",
  LoomStrong = "@markup.strong",
  LoomUnknown = "Comment",
  LoomUser = "Question",
  LoomWaiting = "DiagnosticWarn",
  LoomWorking = "DiagnosticOk",
}

-- A default link outlasts `:highlight clear`, and so a change of colour scheme.
for group, link in pairs(M.links) do
  vim.api.nvim_set_hl(0, group, { link = link, default = true })
end

return M
