"""Someone at a Neovim with loom and one real CLI, who types keys and reads the screen."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tests.agents.api import FakeApi
from tests.agents.clis import Cli
from tests.agents.protocols import Request
from tests.agents.script import Answer, Step
from tests.agents.terminal import PATIENCE, Terminal
from tests.support.editor import Editor, until
from tests.support.home import Home


class User:
    def __init__(
        self, home: Home, cli: Cli, api: FakeApi, repo: Path, start_editor: Callable[..., Editor]
    ) -> None:
        self._home = home
        self._cli = cli
        self._api = api
        self._start_editor = start_editor
        self._open_editor(repo)

    # The editor

    def restart_editor(self, cwd: Path) -> None:
        """Quit Neovim, which ends its agents, and start another."""
        self.editor.close()
        self._open_editor(cwd)

    def new(self) -> Terminal:
        return self.launch(f"LoomNew {self._cli.name}")

    def launch(self, command: str, history: str = "") -> Terminal:
        """Run a command that opens an agent, which then shows `history` from the earlier conversation."""
        return self._open_agent(rf"<C-\><C-n>:{command}<CR>", history)

    def start_by_hand(self) -> Terminal:
        """Open a shell in a new tab, and type the CLI's name."""
        return self._open_agent(rf"<C-\><C-n>:tab terminal<CR>i{self._cli.name}<CR>")

    def resume_from_picker(self, said: str, id: str) -> Terminal:
        self.find(said, id)
        return self._open_agent("<CR>", history=said)

    def find(self, query: str, id: str) -> None:
        """Open the picker on a search that has this session first."""
        self.editor.command(f"LoomSessions! {query}")
        self.see(re.compile(rf"{self._cli.name} .* {id[:8]}"))

    def see(self, wanted: str | re.Pattern[str]) -> None:
        __tracebackhide__ = True
        self.editor.see(wanted, PATIENCE)

    def see_message(self, text: str) -> None:
        self.editor.until(lambda: text in self.editor.messages(), PATIENCE)

    # The board

    @contextmanager
    def board(self) -> Iterator[None]:
        self.editor.command("LoomTasks")
        self.see("Agents ·")
        yield
        self.editor.keys("q")
        self.editor.see_no("Agents ·")

    def see_state(self, id: str, state: str) -> None:
        __tracebackhide__ = True
        # Codex's ids begin alike, so the board may show more than eight characters of one.
        starts = "|".join(id[:length] for length in range(8, len(id) + 1))
        self.see(re.compile(rf"{self._cli.product} · .*({starts}) .* {state} \d+[sm]"))

    # The agent

    def ask(self, terminal: Terminal, prompt: str, *steps: Step) -> Request:
        """Start a turn in which the model takes these steps. Returns the turn's first request."""
        self._api.script(*steps)
        earlier = len(self._api.requests)
        terminal.submit(prompt)
        terminal.until(lambda: self._api.requests[earlier:], "a request to the model")
        return self._api.requests[earlier]

    def converse(self, terminal: Terminal, prompt: str, answer: str, *steps: Step) -> Request:
        """A whole turn: the steps, then the answer."""
        request = self.ask(terminal, prompt, *steps, Answer(answer))
        terminal.see(answer)
        self.session(answer)  # The screen is ahead of the file.
        return request

    def approve(self, terminal: Terminal) -> None:
        """Allow the pending call once, which is the first choice in every CLI."""
        terminal.see(self._cli.approval_text)
        terminal.press_enter()

    def quit(self, terminal: Terminal) -> None:
        terminal.submit("/quit")
        terminal.wait_for_exit()

    def session(self, said: str) -> dict[str, Any]:
        """The one session in which this was said, as `loom-nvim sessions` has it."""
        [session] = until(lambda: self._home.json("sessions", f'"{said}"', "--all"), PATIENCE)
        return session

    def _open_editor(self, cwd: Path) -> None:
        self.editor = self._start_editor(cwd=cwd, width=200, height=60)

    def _open_agent(self, keys: str, history: str = "") -> Terminal:
        """Type keys that leave the user in a new terminal, and wait for the agent's prompt."""
        newest = self.editor.lua("return vim.fn.bufnr('$')")
        self.editor.keys(keys)
        entered = "return vim.fn.mode() == 't' and vim.fn.bufnr() > ... and vim.fn.bufnr()"
        buffer = self.editor.until(lambda: self.editor.lua(entered, newest), PATIENCE)
        terminal = Terminal(self.editor, buffer)
        terminal.see(history)  # Gemini offers its prompt before it has resumed, and misfiles what it gets.
        terminal.see(self._cli.ready_text)
        return terminal
