"""Finds the code that binutils' addr2line puts in the wrong file.

A sequence in a line table starts in file 1. For DWARF 5, addr2line starts it in file 0, the unit itself. That puts the
inline functions of a .cu file in nvcc's temporary .cpp, and those of a header in the file that includes it.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

ENTRY = re.compile(r"  (\d+)\t(.*)")
NAME = re.compile(r".*\): ")
ADDRESS = re.compile(r"(?:Address|PC)(?: by (?:constant |fixed size amount )?\d+)? to (0x[0-9a-f]+|0\b)")


class Misplaced(NamedTuple):
    offsets: range
    wrong_name: str
    right_path: str


def misplaced_code(listing: Iterable[str]) -> Iterator[Misplaced]:
    """Reads the output of `readelf --wide --debug-dump=rawline`."""
    folders: dict[str, str] = {}
    files: dict[str, str] = {}
    table = folders
    start = address = -1
    file_changed = done = False
    for line in listing:
        if line.startswith("  ["):
            if done and "End of Sequence" not in line:
                continue
            if found := ADDRESS.search(line):
                address = int(found[1], 16)
                start = address if start < 0 else start
            file_changed |= "Set File Name" in line
            ended = "End of Sequence" in line
            if not done and (ended or (file_changed and ("Special opcode" in line or "Copy" in line))):
                done = True
                if start < address and "0" in files and "1" in files:
                    yield Misplaced(range(start, address), os.path.basename(files["0"]), files["1"])
            if ended:
                start, address, file_changed, done = -1, -1, False, False
        elif "The Directory Table" in line:
            folders, files = {}, {}
            table = folders
        elif "The File Name Table" in line:
            table = files
        elif entry := ENTRY.match(line):
            number, fields = entry.groups()
            folder = folders.get(next(filter(str.isdigit, fields.split()), ""), "") if table is files else ""
            table[number] = os.path.normpath(os.path.join(folders.get("0", ""), folder, NAME.sub("", fields)))
