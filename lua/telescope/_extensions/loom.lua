return require("telescope").register_extension({
  exports = { loom = require("loom.pickers.telescope").open },
})
