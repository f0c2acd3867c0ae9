"""Finds the code that binutils' addr2line puts in the wrong file.

A sequence in a line table starts in file 1. For DWARF 5, addr2line starts it in file 0, the unit itself. That puts the
inline functions of a .cu file in nvcc's temporary .cpp, and those of a header in the file that includes it.
"""

from __future__ import annotations

import os
import sys
import time
from bisect import bisect_left
from collections.abc import Iterator
from pathlib import Path
from typing import Any

sys.path[:0] = map(str, Path(__file__).resolve().parent.glob("pyelftools-*.whl"))


def line_programs(module: str, unit_names: set[str]) -> Iterator[Any]:
    """The DWARF 5 line tables of the units whose own file has one of the names."""
    if sys.version_info < (3, 10):
        raise RuntimeError("pyelftools, which reads their line tables, needs Python 3.10")
    # Importing takes a while, and most runs have no native lines.
    from elftools.elf.elffile import ELFFile  # type: ignore[import-not-found, unused-ignore]

    with ELFFile.load_from_path(os.fsencode(module)) as elf:
        dwarf = elf.get_dwarf_info(relocate_dwarf_sections=False)
        for unit in dwarf.iter_CUs():
            name = unit.get_top_DIE().attributes.get("DW_AT_name")
            if name and os.path.basename(os.fsdecode(name.value)) in unit_names:
                program = dwarf.line_program_for_CU(unit)
                if program and program["version"] >= 5:
                    yield program


def file_path(program: Any, index: int) -> str:
    file, folders = program["file_entry"][index], program["include_directory"]
    return os.path.normpath(os.fsdecode(os.path.join(folders[0], folders[file.dir_index], file.name)))


def misplaced_code(module: str, reported: dict[int, tuple[str, int]], deadline: float) -> Iterator[tuple[int, str]]:
    """Takes addr2line's file and line for each offset. Gives the offsets whose file is wrong, with the right one."""
    for program in line_programs(module, {os.path.basename(file) for file, _ in reported.values()}):
        if time.monotonic() > deadline:
            raise TimeoutError("its line tables took too long to read")
        if len(program["file_entry"]) < 2:
            continue
        wrong, right = file_path(program, 0), file_path(program, 1)
        offsets = sorted(at for at, (file, _) in reported.items() if os.path.basename(file) == os.path.basename(wrong))
        if wrong == right or not offsets:
            continue
        rows = [entry.state for entry in program.get_entries() if entry.state]
        for row, following in zip(rows, rows[1:]):
            if row.file == 1 and not row.end_sequence:
                inside = offsets[bisect_left(offsets, row.address) : bisect_left(offsets, following.address)]
                # The rows of functions that the linker dropped start at address 0, and may overlap real code.
                yield from ((offset, right) for offset in inside if reported[offset][1] == row.line)
