"""The options that Python acts on. lua/loom/config.lua has the defaults, and checks the user's."""

from msgspec import Struct


class AgentOptions(Struct):
    cmd: list[str]


class Options(Struct):
    agents: dict[str, AgentOptions]
    keep: str
    marks: str
    notify: bool
    stale: str
    task_tools: bool
    agent: str = ""
