--- Sessions in snacks.picker.
local Source = require("loom.pickers.source")
local typing_modes = require("loom.ui.keys").typing_modes

local M = {}

-- A row has columns, and needs more width than a preview at its side would leave.
local LAYOUT =
  { preset = "vertical", layout = { width = 0.8, min_width = 60, max_width = 150, min_height = 10 } }

---@param source loom.Source
---@param picker table
---@return loom.View
local function view(source, picker)
  return {
    query = function()
      return picker.input:get()
    end,
    width = function()
      local win = picker.list.win
      return win:valid() and vim.api.nvim_win_get_width(win.win) - 2 or vim.o.columns
    end,
    selected = function()
      return (picker:current() or {}).key
    end,
    show = function()
      -- Or snacks would notice the query later, and take the cursor back to the top.
      picker.input.filter.search = picker.input:get()
      picker.list:set_target(source:cursor(), picker.list.top, { force = true })
      picker:find()
    end,
    label = function(title)
      picker.title = title
      picker:update_titles()
    end,
    close = function()
      picker:close()
    end,
  }
end

---@param source loom.Source
---@return table actions, table keys
local function bindings(source)
  local actions, keys = {}, {}
  local function add(name, action)
    actions[name] = {
      desc = action.desc,
      action = function()
        source:run(action)
      end,
    }
  end
  add("confirm", Source.RESUME)
  for key, action in pairs(Source.keys()) do
    add("loom_" .. action.name, action)
    keys[key] = { "loom_" .. action.name, mode = typing_modes(key) }
  end
  return actions, keys
end

---@param opts? loom.PickerOptions
function M.open(opts)
  opts = opts or {}
  local source = Source.new(opts)
  local actions, keys = bindings(source)
  require("snacks").picker.pick(vim.tbl_deep_extend("keep", opts, {
    source = "loom",
    title = "Sessions",
    search = opts.query,
    live = true,
    matcher = { sort = false },
    layout = opts.layout or LAYOUT,
    icons = { ui = { live = "" } },
    actions = actions,
    win = { input = { keys = keys }, list = { keys = vim.deepcopy(keys) }, preview = { minimal = true } },
    finder = function()
      return vim.tbl_map(function(row)
        -- With `positions`, snacks adds no highlights of its own for the query.
        return { key = row.key, text = row.text, chunks = row.chunks, positions = {} }
      end, source.rows)
    end,
    format = function(item)
      return vim.deepcopy(item.chunks)
    end,
    preview = function(ctx)
      source:preview(ctx.item.key, {
        buf = ctx.buf,
        win = ctx.win,
        label = function(title)
          ctx.preview:set_title(title)
          ctx.picker:update_titles()
        end,
      })
    end,
    on_show = function(picker)
      source:open(view(source, picker))
      -- Snacks itself passes on a live query only every 200 ms.
      picker.input.win:on({ "TextChangedI", "TextChanged" }, function()
        source:ask()
      end, { buf = true })
    end,
    on_close = function()
      source:close()
    end,
  }))
end

return M
