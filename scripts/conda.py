"""Install conda-forge packages without conda: `conda.py PREFIX SPEC...`.

Downloads are cached beside PREFIX, so nothing is written to the home directory.
"""

import asyncio
import sys
from pathlib import Path

import rattler


async def install(prefix: Path, specs: list[str]) -> None:
    cache = prefix.parent / "cache"
    records = await rattler.solve(
        ["conda-forge"],
        specs,
        gateway=rattler.Gateway(cache_dir=cache / "repodata"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=cache / "packages", show_progress=False)


if __name__ == "__main__":
    prefix, *specs = sys.argv[1:]
    print(f"Installing {', '.join(specs)} from conda-forge", file=sys.stderr)
    asyncio.run(install(Path(prefix).resolve(), specs))
