--- The :LoomTasks window.
local actions = require("loom.actions")
local float = require("loom.ui.float")
local host = require("loom.host")
local keys = require("loom.ui.keys")
local page = require("loom.ui.page")

local M = {}

local WIDTH = 96

---@class loom.BoardPage: loom.Page
---@field targets string[] For each line, `agent/id/task`; empty between blocks.
---@field title string

---@type { buf: integer, win: integer, targets: string[] }?
local board

---@param target string
---@return string
local function block_of(target)
  return target:match("^[^/]*/[^/]*/") or ""
end

--- What the cursor is on. A gap belongs to nothing.
---@return string
local function target()
  return board and board.targets[vim.api.nvim_win_get_cursor(board.win)[1]] or ""
end

---@param action string
---@return fun()
local function press(action)
  return function()
    host.request("press", { action = action, target = target() })
  end
end

---@param action string
---@return fun()
local function act(action)
  return function()
    actions.run(action, {}, { target = target() })
  end
end

---@param step 1|-1
---@return fun()
local function jump(step)
  return function()
    local targets = assert(board).targets
    for row = vim.fn.line(".") + step, step > 0 and #targets or 1, step do
      if targets[row] ~= "" and block_of(targets[row]) ~= block_of(targets[row - 1] or "") then
        return vim.api.nvim_win_set_cursor(0, { row, 0 })
      end
    end
  end
end

---@type loom.Action[]
local ACTIONS
ACTIONS = {
  {
    name = "expand",
    hint = "expand",
    desc = "Show or hide the description (or click)",
    run = press("expand"),
  },
  { name = "open", hint = "open", desc = "Go to the agent, or resume its session", run = act("go_to") },
  { name = "dismiss", hint = "clear", desc = "Clear the block until there is news", run = press("dismiss") },
  { name = "dismiss_all", hint = "clear all", desc = "Clear every block", run = press("dismiss_all") },
  { name = "undo", desc = "Undo the last clearing", run = press("undo") },
  { name = "stale", hint = "stale", desc = "Cycle the stale window", run = press("stale") },
  { name = "next_block", desc = "Next block", run = jump(1) },
  { name = "previous_block", desc = "Previous block", run = jump(-1) },
  { name = "worktree", hint = "worktree", desc = "Fork the session into a worktree", run = act("worktree") },
  { name = "remove_worktree", desc = "Remove the session's worktree", run = act("remove_worktree") },
  { name = "delete_tasks", desc = "Delete a dead session's task files", run = act("delete_tasks") },
  {
    name = "help",
    hint = "help",
    desc = "Show these keys",
    run = function()
      keys.help("tasks", ACTIONS)
    end,
  },
  { name = "close", desc = "Close", run = float.close_all },
}

--- Its top stays put while blocks come and go, unless it needs the room.
---@param lines integer
---@return loom.Box
local function box(lines)
  local fitted = float.centred(WIDTH, lines)
  fitted.row = math.min(math.floor(vim.o.lines / 8), fitted.row * 2)
  return fitted
end

local function lay_out()
  if board then
    local fitted = box(vim.api.nvim_buf_line_count(board.buf))
    float.place(board.win, fitted)
    float.label(board.win, "footer", keys.hints("tasks", ACTIONS, fitted.width))
  end
end

local function ask_for_page()
  host.update("board", { width = board and box(1).width or 0 })
end

--- The row in `new` for the cursor's row in `old`: the same line of the same task, else of its block.
---@param old string[]
---@param new string[]
---@param row integer
---@return integer
local function follow(old, new, row)
  local wanted = old[row] or ""
  local first = wanted ~= "" and vim.fn.index(new, wanted) + 1 or 0
  if first > 0 then
    local same = first + row - (vim.fn.index(old, wanted) + 1)
    return new[same] == wanted and same or first
  end
  local header = wanted ~= "" and vim.fn.index(new, block_of(wanted)) + 1 or 0
  return header > 0 and header or math.min(row, #new)
end

---@param content loom.BoardPage
local function paint(content)
  if not board then
    return
  end
  local view = vim.api.nvim_win_call(board.win, vim.fn.winsaveview)
  view.lnum = follow(board.targets, content.targets, view.lnum)
  board.targets = content.targets
  page.paint(board.buf, content)
  float.label(board.win, "title", content.title)
  lay_out()
  view.topline =
    math.max(math.min(view.topline, #content.lines - vim.api.nvim_win_get_height(board.win) + 1), 1)
  vim.api.nvim_win_call(board.win, function()
    vim.fn.winrestview(view)
  end)
end

local function click()
  local mouse = vim.fn.getmousepos()
  local inside = board and mouse.winid == board.win and mouse.line == vim.fn.line(".")
  if inside and mouse.winrow > 1 and mouse.winrow <= vim.api.nvim_win_get_height(0) + 1 then
    press("expand")()
  end
end

function M.open()
  float.close_all()
  local buf = page.buffer()
  page.write(buf, 0, { "  Reading…" })
  local win = float.open(buf, box(1), { enter = true })
  vim.wo[win][0].cursorline = true
  float.label(win, "title", "Agents")
  float.group({ win }, {
    resize = function()
      lay_out()
      ask_for_page()
    end,
    close = function()
      board = nil
      ask_for_page()
    end,
  })
  board = { buf = buf, win = win, targets = {} }
  lay_out()
  keys.bind(buf, "tasks", ACTIONS)
  for _, count in ipairs({ "", "2-", "3-", "4-" }) do
    vim.keymap.set("n", ("<%sLeftRelease>"):format(count), click, { buffer = buf })
    vim.keymap.set("n", ("<%sLeftMouse>"):format(count), "<LeftMouse>", { buffer = buf })
  end
  vim.bo[buf].filetype = "loom-tasks"
  ask_for_page()
  host.start()
end

function M.dismiss()
  if board and vim.api.nvim_get_current_win() == board.win then
    press("dismiss")()
  else
    require("loom.terminal.watch").report()
    host.request("dismiss", { buffer = actions.here().buffer })
  end
end

host.on("board", paint)
host.on("start", ask_for_page)

return M
