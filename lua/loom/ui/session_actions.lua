--- What can be done with a session, in loom's picker and in any other.
local loom = require("loom")

---@class loom.SessionAction
---@field name string As in the `keys` option.
---@field desc string
---@field hint? string Puts it in the picker's footer.
---@field leaves? boolean Takes the user elsewhere, so the picker closes.
---@field asks? boolean Always asks first, which another plugin's picker makes way for.
---@field run? fun(session: loom.Session) Changing the scope has none: that is the picker's own to do.

---@type loom.SessionAction[]
return {
  { name = "resume", hint = "resume", desc = "Resume the session", run = loom.resume, leaves = true },
  { name = "scope", hint = "all projects", desc = "This project, or all of them" },
  {
    name = "conversation",
    hint = "read",
    desc = "Open the whole conversation",
    run = loom.conversation,
    leaves = true,
  },
  {
    name = "worktree",
    hint = "worktree",
    desc = "Fork it into a worktree",
    run = function(session)
      loom.worktree({ session = session })
    end,
    leaves = true,
  },
  { name = "remove_worktree", desc = "Remove its worktree", run = loom.remove_worktree, asks = true },
  { name = "keep", hint = "keep", desc = "Keep a copy, or stop keeping it", run = loom.keep },
}
