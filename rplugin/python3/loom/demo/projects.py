"""The demo's git repositories."""

import subprocess
from pathlib import Path

_SHOP = {
    "README.md": "# shop\n\nA small web shop. Run the tests with `pytest`.\n",
    ".gitignore": "__pycache__/\n.env\n",
    "shop/cart.py": "def subtotal(lines):\n    return sum(line.price * line.quantity for line in lines)\n",
    "shop/checkout.py": (
        "from shop.cart import subtotal\nfrom shop.tax import with_tax\n\n\n"
        "def amount_due(lines):\n    return with_tax(subtotal(lines))\n"
    ),
    "shop/tax.py": "RATE = 0.2\n\n\ndef with_tax(net):\n    total = net * (1 + RATE)\n    return total\n",
    "tests/test_tax.py": (
        "from shop.tax import with_tax\n\n\ndef test_adds_a_fifth():\n    assert with_tax(10) == 12\n"
    ),
}
_BLOG = {
    "README.md": "# blog\n\nThe shop's static blog.\n",
    "posts/opening.md": "# We are open\n\nThe shop takes orders from today.\n",
}


def create_projects(code: Path, env: dict[str, str]) -> None:
    """Make `shop`, its worktree `shop-tax`, and `blog` in the directory `code`."""
    for name, files in (("shop", _SHOP), ("blog", _BLOG)):
        for path, text in files.items():
            file = code / name / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text)
        _git(code / name, env, "init", "--initial-branch=main")
        _git(code / name, env, "config", "user.name", "loom demo")
        _git(code / name, env, "config", "user.email", "demo@example.invalid")
        _git(code / name, env, "add", ".")
        _git(code / name, env, "commit", f"--message=Start the {name}")
    _git(code / "shop", env, "worktree", "add", "-b", "tax", str(code / "shop-tax"))


def _git(repository: Path, env: dict[str, str], *arguments: str) -> None:
    subprocess.run(["git", *arguments], cwd=repository, env=env, check=True, capture_output=True)
