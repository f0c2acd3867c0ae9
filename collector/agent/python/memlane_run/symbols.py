"""Turns offsets in native modules into functions, files and lines."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from .errors import warn

SECONDS_PER_MODULE = 60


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


def resolve_module(tool: str, module: str, offsets: set[int]) -> dict[int, list[Place]]:
    try:
        result = subprocess.run(
            [tool, "--addresses", "--functions", "--inlines", "--demangle", "-e", module],
            input="".join(f"{offset:#x}\n" for offset in sorted(offsets)),
            capture_output=True,
            errors="replace",
            timeout=SECONDS_PER_MODULE,
            env={**os.environ, "DEBUGINFOD_URLS": ""},
        )
    except subprocess.TimeoutExpired:
        warn(f"{module}: reading its symbols took too long, so its frames stay unnamed")
        return {}
    return parse_places(result.stdout)


def resolve(offsets: dict[str, set[int]]) -> dict[str, dict[int, list[Place]]]:
    tool = shutil.which("llvm-addr2line") or shutil.which("addr2line")
    if not tool:
        if offsets:
            warn("native frames stay unnamed, because addr2line (from binutils) is not installed")
        return {}
    with ThreadPoolExecutor(4) as pool:
        jobs = {module: pool.submit(resolve_module, tool, module, wanted) for module, wanted in offsets.items()}
    return {module: job.result() for module, job in jobs.items()}
