"""The `memlane` command. In a wheel, this folder also holds the built app and the Node that runs it."""

import os
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
NODE = HERE / "node"


def command(*arguments: str | Path) -> list[str]:
    return [str(part) for part in (NODE, HERE / "dist/cli.js", *arguments)]


def main() -> int:
    try:
        os.execve(NODE, command(*sys.argv[1:]), {**os.environ, "MEMLANE_PYTHON": sys.executable})
    except OSError as error:
        print(f"memlane: cannot run {NODE}: {error.strerror}", file=sys.stderr)
        return 2
