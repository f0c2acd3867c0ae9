"""Node reads its arguments and environment as UTF-8, and replaces other bytes. The command gets them as they were."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path


def _of_parent(listing: str) -> list[bytes]:
    with suppress(OSError):
        return Path(f"/proc/{os.getppid()}/{listing}").read_bytes().split(b"\0")[:-1]
    return []


def _as_node_reads(original: bytes) -> str:
    return os.fsdecode(original.decode(errors="replace").encode())


def original_command(command: list[str]) -> list[str]:
    originals = _of_parent("cmdline")[-len(command) :]
    return list(map(os.fsdecode, originals)) if list(map(_as_node_reads, originals)) == command else command


def restore_environment() -> None:
    for name, _, value in (entry.partition(b"=") for entry in _of_parent("environ")):
        if os.environ.get(os.fsdecode(name)) == _as_node_reads(value) != os.fsdecode(value):
            os.environb[name] = value
