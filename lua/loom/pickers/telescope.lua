--- Sessions in Telescope.
local Source = require("loom.pickers.source")
local page = require("loom.ui.page")
local typing_modes = require("loom.ui.keys").typing_modes

local M = {}

---@param source loom.Source
---@param picker table
---@return loom.View
local function view(source, picker)
  return {
    query = function()
      return picker:_get_prompt()
    end,
    width = function()
      return vim.api.nvim_win_get_width(picker.results_win) - vim.fn.strdisplaywidth(picker.entry_prefix)
    end,
    selected = function()
      return (picker:get_selection() or {}).value
    end,
    show = function()
      picker.default_selection_index = source:cursor()
      picker:refresh()
    end,
    label = function(title)
      picker.layout.prompt.border:change_title(title)
    end,
    close = function()
      require("telescope.actions").close(picker.prompt_bufnr)
    end,
  }
end

---@param row loom.Row
---@return table
local function entry(row)
  local highlights, from = {}, 0
  for _, chunk in ipairs(row.chunks) do
    if chunk[2] then
      table.insert(highlights, { { from, from + #chunk[1] }, chunk[2] })
    end
    from = from + #chunk[1]
  end
  local function display()
    return row.text, highlights
  end
  return { value = row.key, ordinal = row.text, display = display }
end

--- Leaves the old rows on the screen until the source has new ones, and has it run again.
---@param source loom.Source
---@return table
local function finder(source)
  local function find(_, _, add, finish)
    if source:ask() then
      for _, row in ipairs(source.rows) do
        add(entry(row))
      end
      finish()
    end
  end
  return setmetatable({ close = function() end }, { __call = find })
end

--- Telescope's buffer previewer would show an empty buffer until each reply.
---@param source loom.Source
---@return table
local function previewer(source)
  local buf, win = -1, -1
  return require("telescope.previewers").new({
    preview_fn = function(_, selected, status)
      local preview = status.layout.preview
      buf, win = vim.api.nvim_buf_is_valid(buf) and buf or page.buffer(), preview.winid
      vim.api.nvim_win_set_buf(win, buf)
      source:preview(selected.value, {
        buf = buf,
        win = win,
        label = function(title)
          preview.border:change_title(title)
        end,
      })
    end,
    scroll_fn = function(_, lines)
      pcall(vim.api.nvim_win_call, win, function()
        vim.cmd(("normal! %d%s"):format(math.abs(lines), vim.keycode(lines > 0 and "<C-e>" or "<C-y>")))
      end)
    end,
  })
end

---@param source loom.Source
---@param prompt integer
---@param map fun(modes: string[], key: string, run: fun(), opts: table)
local function attach(source, prompt, map)
  local picker = require("telescope.actions.state").get_current_picker(prompt)
  source:open(view(source, picker))
  vim.api.nvim_create_autocmd("BufLeave", {
    buffer = prompt,
    once = true,
    callback = function()
      source:close()
    end,
  })
  -- Telescope scrolls back to the first row after each search, wherever its selection is.
  picker:register_completion_callback(function()
    vim.api.nvim_win_set_cursor(picker.results_win, { picker:get_selection_row() + 1, 0 })
  end)
  require("telescope.actions.set").select:replace(function()
    source:run(Source.RESUME)
  end)
  for key, action in pairs(Source.keys()) do
    map(typing_modes(key), key, function()
      source:run(action)
    end, { desc = action.desc, nowait = true })
  end
end

---@param opts? loom.PickerOptions
function M.open(opts)
  opts = opts or {}
  local source = Source.new(opts)
  local picker = require("telescope.pickers").new(opts, {
    prompt_title = "Sessions",
    results_title = false,
    default_text = opts.query,
    layout_strategy = "vertical",
    layout_config = { vertical = { preview_cutoff = 20 } },
    finder = finder(source),
    sorter = require("telescope.sorters").empty(),
    selection_strategy = "reset",
    file_ignore_patterns = {},
    previewer = previewer(source),
    attach_mappings = function(prompt, map)
      attach(source, prompt, map)
      return true
    end,
  })
  picker:find()
end

return M
