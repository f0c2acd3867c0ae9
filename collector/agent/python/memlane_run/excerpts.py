"""The source lines around each frame, so that a log folder can be read on another machine."""

from __future__ import annotations

import re
from pathlib import Path

LINES_AROUND = 4
MAX_LINES_TO_DEFINITION = 40
MAX_LINE_LENGTH = 400
MAX_FILE_BYTES = 16 << 20


def read_lines(path: Path) -> list[str]:
    try:
        if not path.is_file() or path.stat().st_size > MAX_FILE_BYTES:
            return []
        return path.read_text("utf-8-sig", errors="replace").rstrip("\n").split("\n")
    except OSError:
        return []


def first_line_shown(lines: list[str], line: int, is_python: bool) -> int:
    """Python reaches back to its `def`, since an enclosing `with` names the stream."""
    near = max(1, line - LINES_AROUND)
    if not is_python:
        return near
    far = max(1, line - MAX_LINES_TO_DEFINITION)
    definitions = (n for n in range(line, far, -1) if re.match(r"\s*(async )?def ", lines[n - 1]))
    return min(near, next(definitions, far))


def excerpts(file: str, wanted: set[int], folder: str) -> list[dict[str, object]]:
    lines = read_lines(Path(folder, file))
    spans: list[list[int]] = []
    is_python = file.endswith(".py")
    for first, last in sorted(
        (first_line_shown(lines, n, is_python), n + LINES_AROUND) for n in wanted if n <= len(lines)
    ):
        if spans and first <= spans[-1][1] + 1:
            spans[-1][1] = max(spans[-1][1], last)
        else:
            spans.append([first, last])
    return [
        {"file": file, "firstLine": first, "lines": [text[:MAX_LINE_LENGTH] for text in lines[first - 1 : last]]}
        for first, last in spans
    ]
