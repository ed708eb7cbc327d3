"""The real CLIs, installed from npm into the checkout."""

import subprocess
from pathlib import Path

PREFIX = Path(__file__).parents[2] / ".tools" / "agents"
BIN = PREFIX / "node_modules" / ".bin"
VERSIONS = {
    "@anthropic-ai/claude-code": "2.1.358",
    "@openai/codex": "0.177.4",
    "@google/gemini-cli": "0.72.0",
}


def install(*, latest: bool) -> None:
    packages = [f"{name}@{'latest' if latest else version}" for name, version in VERSIONS.items()]
    wanted = "\n".join(packages)
    stamp = PREFIX / "installed"
    if not latest and stamp.exists() and stamp.read_text() == wanted:
        return

    PREFIX.mkdir(parents=True, exist_ok=True)
    stamp.unlink(missing_ok=True)
    npm = ["npm", "--prefix", str(PREFIX), "--no-audit", "--no-fund", "--no-update-notifier"]
    subprocess.run([*npm, "install", "--save-exact", *packages], check=True)
    subprocess.run([*npm, "list"], check=True)
    stamp.write_text(wanted)
