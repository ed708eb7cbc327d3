"""The real CLIs: how to point each at the fake API, and what its screen says."""

import json
from abc import ABC, abstractmethod
from pathlib import Path

import pytest

DUMMY_KEY = "dummy-key-for-the-fake-api"


class Cli(ABC):
    name: str  # The command, and loom's name for the agent.
    product: str
    ready_text: str
    approval_text: str
    waiting_reason = "needs approval"  # As loom words it.
    clear_command = "/clear"
    clear_question = ""

    def __init__(self, home: Path, api_url: str) -> None:
        self.home = home
        self.api_url = api_url

    @abstractmethod
    def env(self) -> dict[str, str]: ...

    @abstractmethod
    def prepare(self, repo: Path) -> None:
        """Write settings under which the CLI opens straight on its prompt, in `repo` and its worktrees."""

    def _write(self, name: str, text: str) -> None:
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


class Claude(Cli):
    name = "claude"
    product = "Claude Code"
    ready_text = "manual mode on"
    approval_text = "Do you want to proceed?"
    waiting_reason = "needs permission"

    def env(self):
        return {
            "ANTHROPIC_BASE_URL": self.api_url,
            "ANTHROPIC_API_KEY": DUMMY_KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",
            "CLAUDE_CODE_NO_FLICKER": "1",  # Or a kill makes it fall back to a renderer that draws a row off.
            "DISABLE_AUTOUPDATER": "1",
        }

    def prepare(self, repo):
        state = {
            "hasCompletedOnboarding": True,
            "hasSeenAutoDefaultNudge": True,
            "theme": "dark",
            "customApiKeyResponses": {"approved": [DUMMY_KEY[-20:]], "rejected": []},
            "projects": {str(repo): {"hasTrustDialogAccepted": True}},
        }
        # In auto mode a model approves, not the user.
        settings = {"permissions": {"defaultMode": "default", "allow": ["Write"]}}
        self._write(".claude.json", json.dumps(state))
        self._write(".claude/settings.json", json.dumps(settings))


class Codex(Cli):
    name = "codex"
    product = "Codex"
    ready_text = "? for shortcuts"
    approval_text = "Would you like to run the following command?"
    clear_command = "/new"
    clear_question = "Where should the new conversation run?"

    def env(self):
        return {"FAKE_API_KEY": DUMMY_KEY}

    def prepare(self, repo, *, daemon=False):
        # The daemon is off by default here: it copies 400 MB into the home and outlives its terminal.
        settings = f"""\
model_provider = "fake"
check_for_update_on_startup = false
analytics.enabled = false
features = {{ daemon_auto_start = {json.dumps(daemon)}, plugins = false, apps = false }}
projects.{json.dumps(str(repo))}.trust_level = "trusted"

[model_providers.fake]
name = "fake"
base_url = "{self.api_url}/v1"
wire_api = "responses"
env_key = "FAKE_API_KEY"
"""
        self._write(".codex/config.toml", settings)


class Gemini(Cli):
    name = "gemini"
    product = "Gemini"
    ready_text = "Type your message"
    approval_text = "Allow once"

    def env(self):
        return {"GOOGLE_GEMINI_BASE_URL": self.api_url, "GEMINI_API_KEY": DUMMY_KEY}

    def prepare(self, repo):
        settings = {
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": False}},
            "experimental": {"taskTracker": True},  # The others' lists are left for loom to switch on.
        }
        policy = """\
[[rule]]
toolName = "run_shell_command"
commandPrefix = ["echo", "pwd"]
decision = "allow"
priority = 100

[[rule]]
toolName = "write_file"
decision = "allow"
priority = 100
"""
        self._write(".gemini/settings.json", json.dumps(settings))
        self._write(".gemini/policies/no-approval.toml", policy)


def only(*kinds: type[Cli]) -> pytest.MarkDecorator:
    """Run a test with these CLIs, not with all."""
    return pytest.mark.parametrize("cli", kinds, indirect=True, ids=lambda kind: kind.name)
