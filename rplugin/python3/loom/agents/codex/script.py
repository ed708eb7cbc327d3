"""The tool calls in the JavaScript that Codex's models write. A script is parsed, and never run."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import tree_sitter_javascript
from tree_sitter import Language, Node, Parser

_PARSER = Parser(Language(tree_sitter_javascript.language()))
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": "", "\r": ""}
_DEPTH_LIMIT = 20


@lru_cache(maxsize=16)  # The board asks for the same plan again with each record that is appended.
def tool_calls(script: str) -> list[tuple[str, Any]]:
    """Each `tools.<name>(argument)`, in order. Whatever is computed at run time is None in the argument."""
    nodes = list(_walk(_PARSER.parse(script.encode()).root_node))
    constants = _constants(nodes)
    calls = []
    for node in nodes:
        function = node.child_by_field_name("function") if node.type == "call_expression" else None
        receiver = function.child_by_field_name("object") if function else None
        # The type comes first: in a chain of calls, the receiver's text is the whole chain so far.
        if function and receiver and receiver.type == "identifier" and _text(receiver) == "tools":
            name = _text(function.child_by_field_name("property") or function.child_by_field_name("index"))
            arguments = _parts(node.child_by_field_name("arguments"))
            calls.append((name.strip("\"'"), _value(arguments[0], constants, 0) if arguments else None))
    return calls


def _walk(root: Node) -> Iterator[Node]:
    stack = [root]
    while stack:
        node = stack.pop()
        yield node
        stack.extend(reversed(node.named_children))


def _constants(nodes: list[Node]) -> dict[str, Node | None]:
    """The variables that are declared and then used once, so that nothing can have changed them."""
    mentions: dict[str, int] = {}
    declared = {}
    for node in nodes:
        if node.type in ("identifier", "shorthand_property_identifier"):
            mentions[_text(node)] = mentions.get(_text(node), 0) + 1
        elif node.type == "variable_declarator":
            declared[_text(node.child_by_field_name("name"))] = node.child_by_field_name("value")
    return {name: value for name, value in declared.items() if mentions.get(name) == 2}


def _value(node: Node | None, constants: dict[str, Node | None], depth: int) -> Any:
    if node is None or depth > _DEPTH_LIMIT:
        return None
    match node.type:
        case "string" | "template_string":
            return _string(node)
        case "array":
            return [_value(item, constants, depth + 1) for item in _parts(node)]
        case "object":
            return {
                _text(part.child_by_field_name("key") or part).strip("\"'"): _value(
                    part.child_by_field_name("value") or part, constants, depth + 1
                )
                for part in _parts(node)
            }
        case "identifier" | "shorthand_property_identifier":
            return _value(constants.get(_text(node)), constants, depth + 1)
    return None


def _string(node: Node) -> str | None:
    if any(part.type == "template_substitution" for part in node.named_children):
        return None
    text = "".join(
        _unescape(_text(p)) if p.type == "escape_sequence" else _text(p) for p in node.named_children
    )
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # Joins escaped pairs.


def _unescape(sequence: str) -> str:
    if code := re.fullmatch(r"\\[ux]\{?([0-9A-Fa-f]+)\}?", sequence):
        return chr(min(int(code[1], 16), 0x10FFFF))
    return _ESCAPES.get(sequence[1], sequence[1:])


def _parts(node: Node | None) -> list[Node]:
    return [part for part in node.named_children if part.type != "comment"] if node else []


def _text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""
