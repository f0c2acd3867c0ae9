"""Which files --resolve may quote. The logs may be somebody else's, so the files that they name are only requests."""

from __future__ import annotations

import os
import re
from pathlib import Path

from .errors import warn

SOURCE_NAME = re.compile(r".+\.(pyx?|[ch](c|h|pp|xx)?|cu[hf]?|inl|f(90)?|rs|go|jl)", re.IGNORECASE)


def real(path: str | Path) -> Path:
    return Path(os.path.realpath(path))


def lies_in(file: Path, folder: Path) -> bool:
    return folder in file.parents and not any(part.startswith(".") for part in file.relative_to(folder).parts)


class SourceFolders:
    """Allows source files in the folders that the user gave, or else in a process's working folder."""

    def __init__(self, given: list[Path]) -> None:
        self.given = [real(folder) for folder in given]
        self.quoted_from: set[Path] = set()
        self.refused: set[Path] = set()

    def allows(self, name: str, working_folder: str) -> bool:
        file, working = real(Path(working_folder, name)), real(working_folder)
        # A log could claim to have run in / or the home folder, and so reach everything.
        is_broad = working in (home := real(os.path.expanduser("~"))).parents or working == home
        folders = self.given or ([working] if not is_broad or file.parent == working else [])
        folder = next((folder for folder in folders if lies_in(file, folder)), None)
        if not os.path.isfile(file):
            return False
        if folder and SOURCE_NAME.fullmatch(file.name):
            self.quoted_from.add(folder)
            return True
        self.refused.add(file)
        return False

    def report(self) -> None:
        for folder in sorted(self.quoted_from):
            print(f"Quoted source lines from {str(folder)!r}")
        if self.refused:
            first = str(min(self.refused))
            warn(
                f"{len(self.refused)} of the files that the logs name were not quoted, such as {first!r}; see --source"
            )
