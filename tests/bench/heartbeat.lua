--- Asks the editor's main loop for a turn every millisecond. A longer gap is time in which a key would wait.
local last, longest = vim.uv.hrtime(), 0

local function beat()
  local now = vim.uv.hrtime()
  last, longest = now, math.max(longest, now - last)
end

vim.uv.new_timer():start(1, 1, vim.schedule_wrap(beat))

--- In seconds, since the last call.
function LongestGap()
  beat()
  local seconds = longest / 1e9
  longest = 0
  return seconds
end
