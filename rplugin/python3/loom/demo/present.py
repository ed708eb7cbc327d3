"""The demo's agents at work. Each part is an endless generator that yields once per beat."""

import time
from collections.abc import Callable, Iterator
from itertools import repeat
from pathlib import Path

from .claude import ClaudeSession
from .clock import Clock
from .codex import CodexSession
from .session import Session, Step

Part = Iterator[None]


def cast(home: Path, code: Path) -> list[tuple[Session, Part]]:
    """The agents, not yet started, and what each will do."""
    roles: list[tuple[type[Session], str, str, Callable[[Session], Part]]] = [
        (ClaudeSession, "shop", "main", _discount_codes),
        (ClaudeSession, "shop", "main", _migration),
        (CodexSession, "shop-tax", "tax", _tax_rounding),
        (CodexSession, "blog", "main", _broken_links),
    ]
    agents = []
    for position, (agent, project, branch, part) in enumerate(roles, 1):
        # Opened minutes apart, or the ids of the Codex threads would begin alike.
        session = agent(home, code / project, branch=branch, clock=Clock(time.time() - 300 * position))
        session.clock = time.time
        agents.append((session, part(session)))
    return agents


def _pause(beats: int) -> Part:
    return repeat(None, beats)


def _checklist(tasks: list[tuple[str, str]], done: int) -> list[Step]:
    statuses = ["completed"] * done + ["in_progress"] + ["pending"] * len(tasks)
    return [(subject, statuses[index], description) for index, (subject, description) in enumerate(tasks)]


def _work_through(session: Session, tasks: list[tuple[str, str]], file: str, tests: str, beats: int) -> Part:
    """Tick off the tasks. The first is done at once, so that the opening scene shows every mark."""
    for done in range(1, len(tasks)):
        session.plan(*_checklist(tasks, done)).edit(file).call(f"pytest {tests}")
        yield from _pause(beats)
        session.result(f"{4 * done} passed")
    session.plan(*_checklist(tasks, len(tasks)))


def _discount_codes(session: Session) -> Part:
    tasks = [
        ("Add the discount table", "A code, a percentage and an expiry date."),
        ("Validate codes at checkout", "Reject expired codes.\nCodes are case-insensitive."),
        ("Apply the discount before tax", "Tax is due on what the customer pays."),
        ("Show the saving on the receipt", "One line under the subtotal."),
        ("Write tests", "Cover expired, unknown and reused codes."),
    ]
    session.name("Add discount codes to checkout")
    while True:
        session.prompt("Add discount codes to the checkout page.").say("I'll plan this first.")
        yield from _work_through(session, tasks, "shop/checkout.py", "tests/test_checkout.py", beats=4)
        session.answer("Discount codes work at checkout. They apply **before tax** and show on the receipt.")
        yield from _pause(3)
        session.plan()  # The CLI deletes a finished list after five seconds.


def _migration(session: Session) -> Part:
    session.name("Index orders by customer")
    while True:
        session.prompt("Order history is slow. Add an index on the customer and migrate.")
        session.edit("migrations/0007_index_orders.py").say("The migration is ready. I need to run it.")
        session.call("alembic upgrade head").wait()
        yield from _pause(40)
        session.result("Running upgrade 0006 -> 0007")
        yield from _pause(2)
        session.answer("The index is in place, and the history query no longer scans `orders`.")
        yield from _pause(2)


def _tax_rounding(session: Session) -> Part:
    tasks = [
        ("Reproduce the missing cent", ""),
        ("Round once, on the total", ""),
        ("Add a regression test", ""),
    ]
    session.name("Fix tax rounding")
    while True:
        session.prompt("Some invoices are a cent short. Fix the tax rounding.")
        session.say("Each line is rounded on its own, so the errors add up.")
        yield from _work_through(session, tasks, "shop/tax.py", "tests/test_tax.py", beats=11)
        session.answer(
            "`with_tax` now rounds once, on the total. A regression test covers the short invoice."
        )
        yield from _pause(2)


def _broken_links(session: Session) -> Part:
    commands = ["make build", "lychee --offline public", "rg -l /old-shop/ posts", "git diff --stat"]
    session.name("Find broken links")
    while True:
        session.prompt("Check the blog for broken links and fix them.")
        for command in commands * 3:
            session.call(command)
            yield from _pause(3)
            session.result()
        session.edit("posts/opening.md").answer("Two links pointed at `/old-shop/`. Both are fixed.")
        yield from _pause(2)
