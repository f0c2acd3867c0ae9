"""Tells a signal that went to the whole process group from one that went to the runner alone."""

from __future__ import annotations

import re
import subprocess
from contextlib import suppress
from pathlib import Path


def signals_of(pid: int, field: str) -> set[int]:
    """A set in a process's status, such as `SigCgt`."""
    mask = re.search(rf"(?m)^{field}:\s*(\w+)", Path(f"/proc/{pid}/status").read_text(errors="replace"))
    bits = int(mask[1], 16) if mask else 0
    return {number + 1 for number in range(bits.bit_length()) if bits >> number & 1}


class Witness:
    """An idle process in the group. It inherits the blocked signals, which stay pending, and ends with the runner."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._start()

    def take_signals(self) -> set[int]:
        """Those that it got since the last call."""
        old = self._process
        if old is None:
            return set()
        self._start()
        pending = signals_of(old.pid, "ShdPnd")
        old.communicate()
        return pending

    def close(self) -> None:
        if self._process:
            self._process.communicate()

    def _start(self) -> None:
        self._process = None
        # Not Python, which `pkill python` would reach without reaching the command.
        with suppress(OSError):
            quiet = subprocess.DEVNULL
            self._process = subprocess.Popen(["/bin/cat"], stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, env={})
