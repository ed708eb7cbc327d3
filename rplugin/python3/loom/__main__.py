"""Run as `python -I __main__.py`, so that no module of the user's project can be imported by accident."""

import gc
import os
import sys

if __name__ == "__main__":
    sys.path.insert(0, os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    if os.path.isdir(bytecode := f"{sys.prefix}/loom-bytecode"):  # The installer's, for a read-only plugin.
        sys.pycache_prefix = bytecode
    gc.disable()  # Importing makes many objects, and no garbage.
    if sys.argv[1:] == ["--host"]:
        # asyncio loads OpenSSL if it can, which is a tenth of the memory of a host that has no network.
        sys.modules["ssl"] = None  # type: ignore[assignment]
        from loom.plugin import serve as main
    elif sys.argv[1:2] == ["--index"]:
        from loom.history.background import serve as main
    elif sys.argv[1:2] == ["--install"]:
        from loom.install import serve as main
    elif sys.argv[1:] == ["--load"]:
        from loom.install import load_everything as main
    elif sys.argv[1:] == ["--health"]:
        from loom.health import serve as main
    else:
        from loom.cli import main
    gc.freeze()
    gc.enable()
    main()
