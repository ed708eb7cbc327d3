"""The `lmstudio` agent CLI, of which nothing is known but its task lists."""

from loom.agents.adapter import Agent
from loom.agents.transcript import Transcript


class LMStudio(Agent[Transcript]):
    pass


ADAPTER = LMStudio
