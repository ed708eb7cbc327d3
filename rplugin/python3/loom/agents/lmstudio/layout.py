"""Where the `lmstudio` agent CLI keeps its task lists. It saves no transcripts."""

from loom.agents.layout import Layout


class LMStudioLayout(Layout):
    name = "lmstudio"
    product = "LM Studio"
    default_root = ".loom"
    lists_folder = "tasks"
    rewrites_lists = True


LAYOUT = LMStudioLayout
