"""The demo's finished conversations."""

import time
from pathlib import Path
from typing import NamedTuple

from .claude import ClaudeSession
from .clock import Clock
from .codex import CodexSession
from .gemini import GeminiSession
from .session import Session


class Turn(NamedTuple):
    prompt: str
    answer: str
    edited: str | None = None


class Conversation(NamedTuple):
    agent: type[Session]
    days_ago: float
    project: str
    branch: str
    title: str | None
    turns: list[Turn]


def write_past(home: Path, code: Path) -> None:
    for agent, days_ago, project, branch, title, turns in _CONVERSATIONS:
        clock = Clock(time.time() - days_ago * 86_400)
        session = agent(home, code / project, branch=branch, clock=clock)
        for turn in turns:
            session.prompt(turn.prompt).call("git status --short").result()
            clock.now += 70
            if turn.edited:
                session.edit(turn.edited)
            session.answer(turn.answer)
            clock.now += 200
        if title:
            session.name(title)


_CONVERSATIONS = [
    Conversation(ClaudeSession, 0.1, "shop", "main", "Stop double charges on webhook retries", [
        Turn("Two customers were charged twice last night. Can you find out why?",
             "The payment provider **retries a webhook** that takes over ten seconds, and `handle_payment` "
             "is not idempotent.\n\n1. The first delivery charges the card, then waits on the mail server.\n"
             "2. The retry arrives and charges it again."),
        Turn("Make it idempotent, without a new service.",
             "Each event's id now goes into a unique column before anything else happens:\n\n```python\n"
             "if not events.insert_once(event.id):\n    return ALREADY_HANDLED\n```\n\n"
             "A retry gets a 200 and does nothing.", "shop/checkout.py"),
        Turn("What about the two customers?",
             "Orders `10442` and `10457` each have a second charge. I have not refunded them: that is one "
             "click each in the provider's dashboard."),
    ]),
    Conversation(CodexSession, 0.25, "shop-tax", "tax", "Reduced VAT rate for books", [
        Turn("Books should be taxed at the reduced rate.",
             "The rate now comes from the product's category.\n\n| Category | Rate |\n|---|---|\n"
             "| books | 5% |\n| everything else | 20% |", "shop/tax.py"),
        Turn("And a basket that mixes both?",
             "Tax is worked out per line. Shipping is split between the rates.", "tests/test_tax.py"),
    ]),
    Conversation(GeminiSession, 0.9, "shop", "main", "Explain the checkout flow", [
        Turn("Walk me through what happens after the customer presses Pay.",
             "## Checkout\n\n1. `amount_due` totals the cart and adds tax.\n2. Stock is reserved for fifteen "
             "minutes.\n3. The provider's webhook confirms the order."),
        Turn("What if the webhook never comes?",
             "The reservation expires, but the order stays `pending`. A nightly sweep would fix that."),
    ]),
    Conversation(ClaudeSession, 1.2, "shop", "perf", "Speed up the product page", [
        Turn("The product page takes two seconds to load. Profile it.",
             "It is an **N+1 query**: each of the 48 variants loads its own stock level."),
        Turn("Fix it and show me the numbers.",
             "One join replaces the loop.\n\n| | Queries | Time |\n|---|---|---|\n| before | 51 | 2.1 s |\n"
             "| after | 3 | 90 ms |", "shop/catalog.py"),
    ]),
    Conversation(CodexSession, 2, "shop", "main", None, [
        Turn("Why does test_cart_expiry fail only around midnight?",
             "It builds its cart with `date.today()` in local time, while the code compares in UTC."),
        Turn("Freeze the clock in that test.",
             "Done. The flaky test passed 200 runs in three time zones.", "tests/test_cart.py"),
    ]),
    Conversation(ClaudeSession, 3, "shop", "i18n", "注文確認メールの日本語化", [
        Turn("注文確認メールを日本語に翻訳してください。",
             "件名と本文を翻訳しました。\n\n- 件名：**ご注文ありがとうございます**\n"
             "- 金額は `¥1,200` の形式で表示します", "templates/ja/order.txt"),
        Turn("住所の順序も日本式にしてください。",
             "郵便番号、都道府県、市区町村、番地の順に変更しました。", "templates/ja/address.txt"),
    ]),
    Conversation(ClaudeSession, 4, "blog", "main", "Add an RSS feed", [
        Turn("Add an RSS feed with the last twenty posts.",
             "The build now writes `feed.xml`, and every page links to it.", "build.py"),
        Turn("Images are broken in my feed reader.",
             "Their addresses were relative. The feed now makes them absolute.", "build.py"),
    ]),
    Conversation(CodexSession, 5, "shop", "main", "Export orders as CSV", [
        Turn("Accounting wants a monthly CSV of orders.",
             "Added a command for it:\n\n```sh\nshop export-orders --last-month > orders.csv\n```",
             "shop/export.py"),
        Turn("Their spreadsheet garbles accented names.",
             "It guesses the encoding unless there is a byte order mark, so the file is now `utf-8-sig`.",
             "shop/export.py"),
    ]),
    Conversation(GeminiSession, 7, "blog", "main", "Proofread the opening post", [
        Turn("Proofread the opening post, and keep my tone.",
             "I fixed three typos and split one long sentence.", "posts/opening.md"),
        Turn("Suggest a better headline.", "- *The doors are open*\n- *Our first day of orders*"),
    ]),
    Conversation(ClaudeSession, 8, "shop", "main", "Rate-limit the login form", [
        Turn("Someone is guessing passwords on the login form. What are our options?",
             "A **token bucket** per account and per address. A lockout is simpler, but it lets anyone lock "
             "a customer out."),
        Turn("Go with the token bucket.",
             "Five attempts, then one a minute. The sixth gets `429` with `Retry-After`.", "shop/login.py"),
    ]),
    Conversation(CodexSession, 11, "shop", "deps", "Upgrade to SQLAlchemy 2", [
        Turn("Upgrade SQLAlchemy and fix whatever breaks.",
             "All 14 uses of `session.query` are now `select()`, and the tests pass.", "shop/catalog.py"),
        Turn("Anything to watch in production?",
             "Autocommit is gone. The stock import needed it, and now commits itself.", "shop/stock.py"),
    ]),
    Conversation(ClaudeSession, 13, "shop", "main", None, [
        Turn("Should prices be stored as floats, decimals or integer cents?",
             "**Integer cents**, with the currency beside them. Floats drift:\n\n```python\n>>> 0.1 + 0.2\n"
             "0.30000000000000004\n```"),
        Turn("How would we migrate?",
             "Add `price_cents`, write both columns for one release, backfill, then drop `price`."),
    ]),
    Conversation(GeminiSession, 16, "shop", "main", "Review the cart for accessibility", [
        Turn("Review the cart page for accessibility problems.",
             "- The remove button has no label.\n- A screen reader is not told when the total changes.\n"
             "- The error text has too little contrast."),
        Turn("Fix the first two.",
             "Added an `aria-label` to the button and `aria-live` to the total.", "templates/cart.html"),
    ]),
    Conversation(CodexSession, 19, "blog", "main", "Dark theme", [
        Turn("Give the blog a dark theme that follows the system.",
             "The colours are now variables, switched by `prefers-color-scheme`.", "style.css"),
        Turn("Code blocks are still white.", "The highlighter had its own background. Removed.", "style.css"),
    ]),
    # Old enough for the picker to warn that Claude Code will soon delete it.
    Conversation(ClaudeSession, 25, "shop", "main", "Design the inventory schema", [
        Turn("Design tables for stock in several warehouses.",
             "Keep a **ledger** instead of a counter:\n\n```sql\nCREATE TABLE stock_movement (\n"
             "  sku TEXT, warehouse TEXT, change INTEGER, reason TEXT\n);\n```\n\nThe level is the sum."),
        Turn("Won't summing get slow?",
             "Not below a few million rows. After that, add a monthly snapshot and sum from there."),
    ]),
]  # fmt: skip
