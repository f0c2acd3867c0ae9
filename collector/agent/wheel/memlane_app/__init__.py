"""The `memlane` command. In a wheel, this folder also holds the built app and the Node that runs it."""

import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

HERE = Path(__file__).resolve().parent
NODE = HERE / "node"


def command(*arguments: str | Path) -> list[str]:
    return [str(part) for part in (NODE, HERE / "dist/cli.js", *arguments)]


def inherited_descriptors() -> list[int]:
    found = []
    for descriptor in map(int, os.listdir("/proc/self/fd")):
        with suppress(OSError):  # The listing's own is closed by now.
            if descriptor > 2 and os.get_inheritable(descriptor):
                found.append(descriptor)
    return found


def launch_environment() -> dict[str, str]:
    """What Node cannot tell, or forgets as it starts. service/record/launch.ts reads it."""
    return {
        "MEMLANE_PYTHON": sys.executable,
        "MEMLANE_NOHUP": "1" if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN else "",
        "MEMLANE_DESCRIPTORS": " ".join(map(str, inherited_descriptors())),
    }


def main() -> int:
    try:
        os.execve(NODE, command(*sys.argv[1:]), {**os.environ, **launch_environment()})
    except OSError as error:
        print(f"memlane: cannot run {NODE}: {error.strerror}", file=sys.stderr)
        return 2
