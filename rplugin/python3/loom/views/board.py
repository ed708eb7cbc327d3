"""The board."""

import os
from collections.abc import Iterator

from msgspec import Struct

from loom.model import Block, Task
from loom.views.lines import Line, spread
from loom.views.symbols import Symbols, group
from loom.views.text import age, clip, one_line, short_ids, wrap

READING: list[Line] = [[("  Reading…", "Dim")]]
_DESCRIPTION_LIMIT = 20_000


def target(block: Block, task: Task | None = None) -> str:
    """Names what a line shows, so that the cursor can stay on it and a key can act on it."""
    return f"{block.agent}/{block.id}/{task.id if task else ''}"


def shown_ids(blocks: list[Block]) -> dict[str, str]:
    """A session's id is shortened. A shared list goes by a name, which is shown whole."""
    short = short_ids([block.id for block in blocks if block.resumable or _is_uuid(block.id)])
    return {block.id: short.get(block.id, block.id) for block in blocks}


class BoardView(Struct):
    width: int
    now: float
    symbols: Symbols
    expanded: set[str] = set()

    def title(self, blocks: list[Block], stale: str) -> str:
        states = [block.state for block in blocks]
        counts = [f"{states.count(state)} {state}" for state in ("waiting", "working") if state in states]
        return self._joined("Agents", *counts, "never stale" if stale == "never" else f"stale after {stale}")

    def rows(self, blocks: list[Block]) -> Iterator[tuple[str, Line]]:
        """Each line with its target."""
        ids = shown_ids(blocks)
        for place, block in enumerate(blocks):
            if place and not (_is_brief(block) and _is_brief(blocks[place - 1])):
                yield "", []
            for line in self._heading(block, ids[block.id]):
                yield target(block), line
            open_ids = {task.id for task in block.checklist.tasks if not task.finished}
            for task in block.checklist.tasks:
                yield from ((target(block, task), line) for line in self._task(block, task, open_ids))
            # A working agent always has this line, so that the blocks below it hold still.
            if block.state == "working" or block.activity not in ("", "Thinking"):
                yield target(block), self._activity(block)

    def _heading(self, block: Block, id: str) -> Iterator[Line]:
        style = group(block.state)
        header: Line = [(f" {self.symbols[block.state]} ", style), (block.product, "Header")]
        header.append(
            (f" {self.symbols['separator']} {self._joined(one_line(block.model), one_line(id))}", "Dim")
        )
        waited = f" {age(self.now - block.since)}" if block.since else ""
        state = [(clip(one_line(block.reason) or block.state, 24) + waited, style)]
        title = one_line(block.title)
        place = one_line(os.path.basename(block.cwd) + (f" ({block.branch})" if block.branch else ""))
        tasks = block.checklist.tasks
        if _is_brief(block):
            yield self._spread([*header, (f"  {title or place}", "")], state)
        else:
            yield self._spread(header, state)
            done = [(f"{sum(task.finished for task in tasks)}/{len(tasks)}", "Dim")] if tasks else []
            title = clip(title, max(self.width - len(place) - 16, self.width // 2))
            if title or place:
                between = f" {self.symbols['separator']} " if title and place else ""
                yield self._spread([(f"   {title}", ""), (between, "Dim"), (place, "Directory")], done)
        if target(block) in self.expanded:
            yield from self._details("\n".join(filter(None, (block.title, block.cwd, block.id))), 5)

    def _activity(self, block: Block) -> Line:
        note = f"running or awaiting approval {age(self.now - block.called_at)}"
        activity = one_line(block.activity.replace(f"{block.cwd}/", "") if block.cwd else block.activity)
        line = [(f"     {activity or 'Thinking'}", "Activity")]
        return self._spread(line, [(note, "Dim")] if block.called_at else [])

    def _task(self, block: Block, task: Task, open_ids: set[str]) -> Iterator[Line]:
        blockers = [] if task.finished else [f"#{id}" for id in task.blocked_by if id in open_ids]
        notes = [
            f"@{task.owner}" if task.owner else "",
            f"blocked by {', '.join(blockers)}" if blockers else "",
        ]
        note = clip(one_line(" ".join(notes)), self.width // 3)
        text = one_line(
            task.active_form if task.status == "in_progress" and task.active_form else task.subject
        )
        style = group(task.status)
        line = [(f"     {self.symbols[task.status]} ", style), (text, "Dim" if task.finished else style)]
        yield self._spread(line, [(note, "Dim")] if note else [])
        if target(block, task) in self.expanded:
            all_shown = text == task.subject and clip(text, self.width - len(note) - 10) == text
            details = filter(None, ("" if all_shown else task.subject, task.description))
            yield from self._details("\n".join(details) or "(no description)", 7)

    def _details(self, text: str, indent: int) -> Iterator[Line]:
        for line in wrap(text[:_DESCRIPTION_LIMIT], self.width - indent - 1):
            yield [(" " * indent + line, "Description")]

    def _spread(self, left: Line, right: Line) -> Line:
        return spread(left, right, self.width - 1)

    def _joined(self, *parts: str) -> str:
        return f" {self.symbols['separator']} ".join(filter(None, parts))


def overflow(count: int) -> Line:
    return [(f" {count} sessions in all; a shorter stale window shows fewer", "Dim")]


def empty(cleared: int, stale: str) -> list[Line]:
    lines = ["Start one with :LoomNew, or in any terminal.", "Find a past conversation with :LoomSessions."]
    if cleared:
        lines.append(
            f"{cleared} cleared session{' is' if cleared == 1 else 's are'} hidden until there is news."
        )
    if stale != "never":
        lines.append(f"Sessions that have been quiet for over {stale} are hidden.")
    return [[], [("  No agents at work", "Header")], [], *([(f"  {line}", "Dim")] for line in lines), []]


def _is_brief(block: Block) -> bool:
    return block.state == "idle" and not block.checklist.tasks


def _is_uuid(id: str) -> bool:
    return len(id) == 36 and id.count("-") == 4
