"""The real CLIs: how to point each at the fake API, and how to work its screen."""

import json
import time
from abc import ABC, abstractmethod
from pathlib import Path

from tests.agents.terminal import Terminal

DUMMY_KEY = "dummy-key-for-the-fake-api"


class Cli(ABC):
    name: str  # The command, and loom's name for the agent.
    ready_text: str
    approval_text: str

    def __init__(self, home: Path, api_url: str) -> None:
        self.home = home
        self.api_url = api_url

    @abstractmethod
    def env(self) -> dict[str, str]: ...

    @abstractmethod
    def prepare(self, repo: Path, *, task_lists: bool = False) -> None:
        """Write settings under which the CLI opens straight on its prompt, in `repo` and its worktrees.

        `task_lists` switches lists on as a user would. Without it they stay off unless loom does that,
        which it cannot for Gemini: the tracker has only a setting.
        """

    def wait_until_ready(self, terminal: Terminal) -> None:
        terminal.see(self.ready_text)

    def prompt(self, terminal: Terminal, text: str) -> None:
        """Type and submit text that is short enough to fit on one line."""
        self.wait_until_ready(terminal)
        shown = terminal.text.count(text)
        terminal.send(text)
        terminal.until(lambda: terminal.text.count(text) > shown, f"the echo of {text!r}")
        _pause()
        terminal.send("\r")

    def approve(self, terminal: Terminal) -> None:
        """Allow the pending call once, which is the first choice in every CLI."""
        terminal.see(self.approval_text)
        _pause()
        terminal.send("\r")
        terminal.until(lambda: self.approval_text not in terminal.text, "the question to close")

    def _write(self, name: str, text: str) -> None:
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


class Claude(Cli):
    name = "claude"
    ready_text = "? for shortcuts"
    approval_text = "Do you want to proceed?"

    def env(self):
        return {
            "ANTHROPIC_BASE_URL": self.api_url,
            "ANTHROPIC_API_KEY": DUMMY_KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",
            "DISABLE_AUTOUPDATER": "1",
        }

    def prepare(self, repo, *, task_lists=False):
        state = {
            "hasCompletedOnboarding": True,
            "hasSeenAutoDefaultNudge": True,
            "theme": "dark",
            "customApiKeyResponses": {"approved": [DUMMY_KEY[-20:]], "rejected": []},
            "projects": {str(repo): {"hasTrustDialogAccepted": True}},
        }
        settings = {
            "permissions": {"defaultMode": "default"},  # In auto mode a model approves, not the user.
            "env": {"CLAUDE_CODE_ENABLE_TODO_TOOLS": "1"} if task_lists else {},
        }
        self._write(".claude.json", json.dumps(state))
        self._write(".claude/settings.json", json.dumps(settings))


class Codex(Cli):
    name = "codex"
    ready_text = "? for shortcuts"
    approval_text = "Would you like to run the following command?"

    def env(self):
        return {"FAKE_API_KEY": DUMMY_KEY}

    def prepare(self, repo, *, task_lists=False):
        # The daemon is off because it copies 400 MB into the home and outlives its terminal.
        settings = f"""\
model_provider = "fake"
check_for_update_on_startup = false
analytics.enabled = false
features = {{ daemon_auto_start = false, plugins = false, apps = false }}
projects.{json.dumps(str(repo))}.trust_level = "trusted"
{"tools.update_plan.enabled = true" if task_lists else ""}

[model_providers.fake]
name = "fake"
base_url = "{self.api_url}/v1"
wire_api = "responses"
env_key = "FAKE_API_KEY"
"""
        self._write(".codex/config.toml", settings)


class Gemini(Cli):
    name = "gemini"
    ready_text = "Type your message"
    approval_text = "Allow once"

    def env(self):
        return {"GOOGLE_GEMINI_BASE_URL": self.api_url, "GEMINI_API_KEY": DUMMY_KEY}

    def prepare(self, repo, *, task_lists=False):
        settings = {
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": False}},
        }
        if task_lists:
            settings["experimental"] = {"taskTracker": True}
        policy = """\
[[rule]]
toolName = "run_shell_command"
commandPrefix = ["echo", "pwd"]
decision = "allow"
priority = 100
"""
        self._write(".gemini/settings.json", json.dumps(settings))
        self._write(".gemini/policies/report-cwd.toml", policy)


def _pause() -> None:
    """The CLIs take an Enter that comes at once for part of a paste, or for a slip of the hand."""
    time.sleep(0.5)
