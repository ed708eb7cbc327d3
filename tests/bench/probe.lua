--- Loaded by the benchmarks' editors. It adds marks to the statusline, and changes nothing that loom does.
local loom = require("loom")

-- A mark is set in the callback that paints the rows or the preview, so both reach the UI in one flush.
local marks = {}

local function mark(name, text)
  marks[name] = text
  vim.o.statusline = (marks.rows or "") .. " " .. (marks.preview or "")
end

function Unmark()
  marks.rows = nil
  mark("preview", nil)
end

local function mark_previews()
  local preview = require("loom.ui.preview")
  local show = preview.show
  function preview.show(session, target)
    local on_paint = target.on_paint
    function target.on_paint(content)
      on_paint(content)
      mark("preview", "previewed")
    end
    show(session, target)
  end
end

local search, searched = loom.search, false
function loom.search(params, on_result)
  if not searched then
    searched = true
    mark_previews() -- Any earlier, it would load code whose loading is part of the first opening.
  end
  return search(params, function(result)
    on_result(result)
    local state = result.complete and "complete" or "partial"
    mark("rows", ("%d rows for <%s> %s"):format(#result.items, result.query, state))
  end)
end
