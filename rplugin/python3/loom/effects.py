"""What Python asks the editor to do. Lua carries these out, and decides nothing."""

from typing import Any, Literal

from msgspec import Struct


class _Effect(Struct, tag=str.lower, tag_field="effect"):
    pass


class Notice(_Effect):
    text: str
    level: Literal["INFO", "WARN", "ERROR"] = "INFO"


class Launch(_Effect):
    argv: list[str]
    cwd: str
    env: dict[str, str]
    unset: list[str]
    agent: str
    id: str  # Empty until the agent has chosen one.
    stands_for: str = ""  # The id of a lost session whose place this one takes.


class Focus(_Effect):
    buffer: int
    toggle: bool = False


class Choice(Struct):
    label: str
    method: str = ""  # The request that choosing it makes, if any.
    params: dict[str, Any] = {}


class Ask(_Effect):
    prompt: str
    choices: list[Choice]


class Input(_Effect):
    """Asks for text, and repeats the request with it as the parameter `field`."""

    prompt: str
    method: str
    params: dict[str, Any]
    field: str


Effect = Notice | Launch | Focus | Ask | Input

CANCEL = Choice("Cancel")
