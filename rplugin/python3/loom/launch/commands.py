"""Turning what an adapter asks for into a launch plan, with the user's own command and flags."""

import os
import shutil
from typing import Any

from msgspec.structs import replace

from loom.agents.adapter import Agent
from loom.agents.transcript import Transcript
from loom.effects import Launch
from loom.errors import LoomError
from loom.model import Command
from loom.options import Options
from loom.paths import Paths


class Commands:
    def __init__(
        self, agents: dict[str, Agent[Any]], options: Options, paths: Paths, search_path: str
    ) -> None:
        self._agents = agents
        self._options = options
        self._paths = paths
        self._search_path = search_path

    def installed(self) -> list[Agent[Any]]:
        """The agents whose CLI is there, the default one first."""
        names = sorted(self._agents, key=lambda name: name != self._options.agent)
        return [self._agents[name] for name in names if name in self._options.agents and self._found(name)]

    def agent(self, name: str = "") -> Agent[Any]:
        """One that can be launched now. By default the user's choice, else the first that is installed."""
        name = name or self._options.agent or next((each.name for each in self.installed()), "")
        if not name:
            raise LoomError("no agent found: install claude, codex or gemini")
        if name not in self._options.agents:
            raise LoomError(f"cannot start {name!r}; choose one of {', '.join(sorted(self._options.agents))}")
        if not self._found(name):
            raise LoomError(
                f"{self._options.agents[name].cmd[0]} not found: install it, or set agents.{name}.cmd"
            )
        return self._agents[name]

    def fresh(self, agent: Agent[Any], cwd: str, *, stands_for: str = "") -> Launch:
        """A new session. It `stands_for` the lost one that the user asked for, if any."""
        return replace(self.launch(agent, cwd, agent.new()), stands_for=stands_for)

    def launch(
        self,
        agent: Agent[Any],
        cwd: str,
        command: Command,
        *,
        continues: Transcript | None = None,
        attaches: bool = False,
    ) -> Launch:
        """One that `attaches` joins a running daemon, which switching task lists on would bypass."""
        cmd = self._cmd(agent.name)
        if continues:
            command += agent.same_model(continues, cmd)
        if self._options.task_tools and not attaches and agent.task_tools(cwd, cmd, self._paths) is None:
            command = agent.enable_task_tools() + command
        unset = [variable for each in self._agents.values() for variable in each.child_variables]
        env = command.env | {"PWD": cwd}  # Neovim would pass on its own.
        return Launch([*cmd, *command.args], cwd, env, unset, agent.name, command.id)

    def _cmd(self, name: str) -> list[str]:
        program, *flags = self._options.agents[name].cmd
        return [os.path.expanduser(program), *flags]

    def _found(self, name: str) -> bool:
        return shutil.which(self._cmd(name)[0], path=self._search_path) is not None
