"""`python -m tests.agents [pytest args]`: install the CLIs, leave the network, run the tests.

`LOOM_AGENT_VERSIONS=latest` tries the newest releases instead of the pinned ones.
"""

import os
import subprocess
import sys
from pathlib import Path

from tests.agents import network
from tests.agents.install import install


def main() -> None:
    try:
        install(latest=os.environ.get("LOOM_AGENT_VERSIONS") == "latest")
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"cannot install the agent CLIs, which need Node 20 or later and npm: {error}")
    try:
        network.isolate()
    except OSError as error:
        sys.exit(f"cannot leave the network, which needs unprivileged user namespaces: {error}")

    # As `testpaths`, this folder is only the default: a test named in the arguments runs alone.
    pytest = [sys.executable, "-m", "pytest", "-o", f"testpaths={os.path.relpath(Path(__file__).parent)}"]
    os.execv(sys.executable, [*pytest, "-n", "2", *sys.argv[1:]])


if __name__ == "__main__":
    main()
