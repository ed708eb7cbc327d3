"""Building the plugin's virtual environment. This runs before there is one: standard library only.

lua/loom/install/ starts it away from the user's project, shows each line of its output as a step, and shows
the last line of its errors if it fails.
"""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
from contextlib import ExitStack, suppress
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import IO

from loom import files
from loom.errors import LoomError, cause
from loom.paths import MAIN, PACKAGE, Paths

_RECEIPT = "receipt.json"
# These would bring a project in, or send the packages elsewhere. Indexes, proxies and certificates stay.
_UNWANTED_VARIABLES = (
    "PIP_PREFIX",
    "PIP_PYTHON",
    "PIP_ROOT",
    "PIP_TARGET",
    "PYTHON",
    "UV_PROJECT",
    "UV_WORKING_DIR",
    "VIRTUAL_ENV",
)


class _Installer:
    def __init__(self, plugin: str, venv: Path, lock: IO[bytes], log: IO[bytes]) -> None:
        self._plugin = plugin
        self._venv = venv
        self._python = str(venv / "bin/python")
        self._lock = lock
        self._log = log

    def ensure(self, requirements: list[str]) -> None:
        # Another editor may have built it meanwhile.
        if not (_owner(self._venv) and self._loads()):
            try:
                self._build(requirements)
            except BaseException:
                self._remove()
                raise
        self._write_receipt()
        self._remove_superseded()

    def _build(self, requirements: list[str]) -> None:
        wanted = ["--only-binary", ":all:", *requirements]
        # If uv fails, pip may not: uv ignores an index or a certificate that is set up only for pip.
        if not (self._with_uv(wanted) or self._with_pip(wanted)):
            raise LoomError("cannot get its packages (offline?); see :checkhealth loom")
        if not os.access(f"{PACKAGE}/__pycache__/", os.W_OK):
            (self._venv / "loom-bytecode").mkdir()  # See __main__.py.
        _announce("Compiling")
        if not self._loads():
            raise LoomError("its packages do not load; see :checkhealth loom")

    def _with_uv(self, wanted: list[str]) -> bool:
        if not (uv := shutil.which("uv")):
            return False
        _announce("Installing packages with uv")
        self._remove()
        made = self._run(uv, "venv", "--no-project", "--python", sys.executable, str(self._venv))
        return made and self._run(uv, "pip", "install", "--python", self._python, *wanted)

    def _with_pip(self, wanted: list[str]) -> bool:
        if not (pip := _bundled_pip()):
            if shutil.which("uv"):
                return False
            raise LoomError("Python lacks venv: install python3-venv or uv, and try again")
        _announce("Installing packages with pip")
        self._remove()
        flags = ("--disable-pip-version-check", "--no-compile", "--no-input", "--no-user", "--retries=1")
        made = self._run(sys.executable, "-I", "-m", "venv", "--without-pip", str(self._venv))
        return made and self._run(self._python, "-I", f"{pip}/pip", "install", *flags, *wanted)

    def _loads(self) -> bool:
        return os.path.exists(self._python) and self._run(self._python, "-I", MAIN, "--load")

    def _write_receipt(self) -> None:
        """It marks the environment as finished, and lists what the editor looks for before each start."""
        packages = (path for path in self._venv.glob("lib/*/site-packages/*") if path.name != "__pycache__")
        needs = [self._python, os.path.realpath(self._python), *map(str, packages)]
        receipt = json.dumps({"plugin": self._plugin, "needs": needs}, ensure_ascii=False)
        with files.replacing(str(self._venv / _RECEIPT)) as file:
            file.write(os.fsencode(receipt))

    def _remove(self) -> None:
        (self._venv / _RECEIPT).unlink(missing_ok=True)  # First, in case this is interrupted.
        shutil.rmtree(self._venv, ignore_errors=True)

    def _remove_superseded(self) -> None:
        """This copy's earlier environments, unfinished ones, and those of copies that are gone."""
        for other in self._venv.parent.iterdir():
            owner = _owner(other)
            if other != self._venv and (owner == self._plugin or not os.path.isdir(owner)):
                shutil.rmtree(other, ignore_errors=True)

    def _run(self, *argv: str) -> bool:
        env = {name: value for name, value in os.environ.items() if not name.startswith(_UNWANTED_VARIABLES)}
        # The child shares the lock, so that no second install starts while an orphan is still writing.
        status = subprocess.call(
            argv, env=env, stdout=self._log, stderr=self._log, pass_fds=[self._lock.fileno()]
        )
        return status == 0


def serve() -> None:
    plugin, venv, *requirements = sys.argv[2:]
    log_path = f"{Paths(os.environ).state}/install.log"
    try:
        with ExitStack() as stack:
            lock = _take_turn(stack, f"{os.path.dirname(venv)}/lock")
            log = stack.enter_context(open(log_path, "wb", opener=files.private))
            _Installer(plugin, Path(venv), lock, log).ensure(requirements)
    except LoomError as error:
        sys.exit(str(error))
    except OSError as error:
        sys.exit(f"cannot install: {cause(error)}")


def load_everything() -> None:
    """Proves that the packages work, and leaves bytecode for just the modules that loom uses."""
    for path in Path(PACKAGE).rglob("[!_]*.py"):
        parts = path.relative_to(PACKAGE).with_suffix("").parts
        if parts[0] != "demo":
            import_module(".".join(("loom", *parts)))


def _take_turn(stack: ExitStack, lock_path: str) -> IO[bytes]:
    try:
        return stack.enter_context(files.locked(lock_path, wait=False))
    except BlockingIOError:
        _announce("Waiting for another install")
        return stack.enter_context(files.locked(lock_path))


def _bundled_pip() -> Path | None:
    """The wheel that `venv` would install pip from. Running it where it is takes half the time."""
    if not (find_spec("venv") and (ensurepip := find_spec("ensurepip"))):  # Debian packages them apart.
        return None
    folders = (sysconfig.get_config_var("WHEEL_PKG_DIR"), Path(ensurepip.origin or "").with_name("_bundled"))
    return next((wheel for folder in folders if folder for wheel in Path(folder).glob("pip-*.whl")), None)


def _owner(venv: Path) -> str:
    """The copy of loom that an environment was finished for; empty if it never was."""
    try:
        return str(json.loads(os.fsdecode((venv / _RECEIPT).read_bytes()))["plugin"])
    except (OSError, ValueError):
        return ""


def _announce(step: str) -> None:
    with suppress(ConnectionError):  # The editor has quit. The install goes on, for the next one.
        os.write(sys.stdout.fileno(), f"{step}\n".encode())
