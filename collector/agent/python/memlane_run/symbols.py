"""Turns offsets in native modules into functions, files and lines."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from .errors import warn
from .line_tables import misplaced_code

SECONDS_PER_TOOL = 60
TOOL_ENVIRONMENT = {**os.environ, "DEBUGINFOD_URLS": "", "LC_ALL": "C"}


class Place(NamedTuple):
    function: str | None
    file: str | None
    line: int | None


def parse_places(output: str) -> dict[int, list[Place]]:
    """After each address come two lines for every function inlined there, innermost first."""
    places: dict[int, list[Place]] = {}
    current: list[Place] = []
    lines = iter(output.splitlines())
    for first in lines:
        if re.fullmatch(r"0x[0-9a-f]+", first):
            current = places[int(first, 16)] = []
            continue
        function = None if first == "??" else first
        source = re.fullmatch(r"(.+):([1-9]\d*)(?: \(discriminator \d+\))?", next(lines, ""))
        if source and source[1] != "??":
            current.append(Place(function, os.path.normpath(source[1]), int(source[2])))
        else:
            current.append(Place(function, None, None))
    return places


def run_tool(command: list[str], stdin: str = "") -> str:
    return subprocess.run(
        command, input=stdin, capture_output=True, errors="replace", timeout=SECONDS_PER_TOOL, env=TOOL_ENVIRONMENT
    ).stdout


def forget_guessed_names(module: str, places: dict[int, list[Place]]) -> None:
    """In a stripped module, binutils' addr2line names the nearest exported function, however far away it is."""
    if ".symtab" in run_tool(["readelf", "--section-headers", "--wide", module]):
        return
    listing = run_tool(["nm", "--dynamic", "--defined-only", "--print-size", module])
    exported = [(int(start, 16), int(size, 16)) for start, size in re.findall(r"(?m)^(\w+) (\w\w+) ", listing)]
    for offset, found in places.items():
        if found and not found[0].file and not any(0 <= offset - start < size for start, size in exported):
            found.clear()


def correct_files(module: str, places: dict[int, list[Place]]) -> None:
    innermost = {offset: found[0] for offset, found in places.items() if found}
    reported = {offset: (file, line) for offset, (_, file, line) in innermost.items() if file and line}
    if not reported:
        return
    try:
        for offset, file in misplaced_code(module, reported, time.monotonic() + SECONDS_PER_TOOL):
            places[offset][0] = innermost[offset]._replace(file=file)
    except ImportError:
        warn(f"inline functions of {module} may be put in the wrong file: this agent was built without pyelftools")
    except Exception as error:  # pyelftools fails in many ways on what it cannot read, and the other frames still hold.
        warn(f"inline functions of {module} may be put in the wrong file: {error}")


def resolve_module(tool: str, module: str, offsets: set[int]) -> dict[int, list[Place]]:
    command = [tool, "--addresses", "--functions", "--inlines", "--demangle", "-e", module]
    try:
        places = parse_places(run_tool(command, "".join(f"{offset:#x}\n" for offset in sorted(offsets))))
        if os.path.basename(tool) == "addr2line":
            forget_guessed_names(module, places)
            correct_files(module, places)
    except (subprocess.TimeoutExpired, FileNotFoundError) as error:
        warn(f"the frames of {module} stay unnamed: {error}")
        return {}
    return places


def resolve(offsets: dict[str, set[int]]) -> dict[str, dict[int, list[Place]]]:
    tool = shutil.which("llvm-addr2line") or shutil.which("addr2line")
    if not tool:
        if offsets:
            warn("native frames stay unnamed, because addr2line (from binutils) is not installed")
        return {}
    with ThreadPoolExecutor(4) as pool:
        jobs = {module: pool.submit(resolve_module, tool, module, wanted) for module, wanted in offsets.items()}
    return {module: job.result() for module, job in jobs.items()}
