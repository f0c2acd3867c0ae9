"""Answers the agent's LOG.lookups with LOG.symbols: resolved native frames and source excerpts."""

from __future__ import annotations

import json
import os
import re
from collections import defaultdict
from pathlib import Path

from .excerpts import excerpts
from .source_folders import SourceFolders
from .symbols import Place, resolve

VERSION = 1


class Lookups:
    """The process's working folder, then entries `N<offset> <module>` or `S<line> <file>`, each ending in NUL."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.offsets: dict[str, set[int]] = defaultdict(set)
        self.lines: dict[str, set[int]] = defaultdict(set)
        self.folder, *entries = os.fsdecode(path.read_bytes().rstrip(b"\0")).split("\0")
        for entry in entries:
            if match := re.fullmatch(r"([NS])(\d+) (.+)", entry, re.DOTALL):
                (self.offsets if match[1] == "N" else self.lines)[match[3]].add(int(match[2]))

    def located(self, module: str) -> str:
        return os.path.join(self.folder, module)


def write_sidecar(lookups: Lookups, resolved: dict[str, dict[int, list[Place]]], only: SourceFolders | None) -> None:
    frames: dict[str, dict[int, list[Place]]] = {}
    for module, offsets in lookups.offsets.items():
        known = resolved.get(lookups.located(module), {})
        frames[module] = {offset: known[offset] for offset in sorted(offsets) if known.get(offset)}
        for places in frames[module].values():
            for place in places:
                if place.file and place.line:
                    lookups.lines[place.file].add(place.line)
    files = [file for file in lookups.lines if not only or only.allows(file, lookups.folder)]
    sources = [part for file in files for part in excerpts(file, lookups.lines[file], lookups.folder)]
    # Whoever follows the folder must never see half a file.
    partial = lookups.path.with_suffix(".partial")
    try:
        partial.unlink(missing_ok=True)  # It could be a link to any file.
        partial.write_text(json.dumps({"memlaneSymbols": VERSION, "frames": frames, "sources": sources}))
        partial.replace(lookups.path.with_suffix(".symbols"))
    finally:
        partial.unlink(missing_ok=True)


def write_sidecars(paths: list[Path], only: SourceFolders | None = None, *, running: bool = False) -> None:
    everything = [Lookups(path) for path in paths]
    offsets: dict[str, set[int]] = defaultdict(set)
    for lookups in everything:
        for module, wanted in lookups.offsets.items():
            offsets[lookups.located(module)] |= wanted
    resolved = resolve(offsets)
    for lookups in everything:
        write_sidecar(lookups, resolved, only)
        # They stay while the process or --source could still add lines.
        if not (running or (only and only.refused)):
            lookups.path.unlink()
