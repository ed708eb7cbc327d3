from tests.support.editor import Editor

_COUNT = """
return vim.tbl_map(function(tab)
  return #vim.tbl_filter(function(win)
    return vim.api.nvim_win_get_config(win).focusable
  end, vim.api.nvim_tabpage_list_wins(tab))
end, vim.api.nvim_list_tabpages())
"""


def windows(nvim: Editor) -> list[int]:
    """How many each tab has that the user can go to, which leaves out a notice's."""
    return nvim.lua(_COUNT)
