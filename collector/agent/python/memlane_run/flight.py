"""The runner's part in a flight recorder: it saves the logs on a signal, and gives saved ones their symbols."""

from __future__ import annotations

import os
import shutil
import struct
import time
import zlib
from pathlib import Path

from .errors import warn
from .sidecar import write_sidecars

# docs/log-format.md describes both headers.
HEADER = struct.Struct("<16sQII16s")
CHUNK = struct.Struct("<4sII")
OPEN, SAVED = 0, 7


def copy_running_log(source: Path, target: Path) -> None:
    """Copies the records that are whole by now, and ends the copy as the agent would have."""
    with source.open("rb") as log, target.open("wb") as copy:
        start, committed, ending, _, rest = HEADER.unpack(log.read(HEADER.size))
        ending = SAVED if ending == OPEN else ending
        checksum = zlib.crc32(HEADER.pack(start, committed, ending, 0, rest))
        copy.write(HEADER.pack(start, committed, ending, checksum, rest))
        while (left := committed - log.tell()) > 0:
            mark, length, _ = CHUNK.unpack(log.read(CHUNK.size))
            length = min(length, left) if mark == b"\0CHS" else left
            body = log.read(length - CHUNK.size)
            copy.write(CHUNK.pack(b"\0CHS", length, zlib.crc32(body)) + body)


def complete_saved(folder: Path, logs: str) -> None:
    """A process's symbols serve every stretch of its log."""
    for saved in folder.glob(f"*.saved/{logs}"):
        symbols = folder / f"{saved.name}.symbols"
        if symbols.is_file():
            partial = saved.with_name(f".{os.getpid()}.partial")
            shutil.copyfile(symbols, partial)
            partial.replace(saved.with_name(symbols.name))


def save_logs(folder: Path, run: str) -> None:
    """The program runs on meanwhile, and whatever goes wrong here."""
    pattern = f"*-{run}*.mlog"
    saved = folder / time.strftime("signal-%Y%m%d-%H%M%S.saved")
    try:
        logs = list(folder.glob(pattern))
        if not logs:
            return warn("nothing to save: no process has used CUDA yet")
        saved.mkdir(exist_ok=True)
        for log in logs:
            copy_running_log(log, saved / log.name)
        write_sidecars(list(folder.glob(f"{pattern}.lookups")), running=True)
        complete_saved(folder, pattern)
        warn(f"saved the last stretch in {saved}")
    except (OSError, struct.error) as error:
        warn(f"cannot save the logs in {saved}: {error}")
