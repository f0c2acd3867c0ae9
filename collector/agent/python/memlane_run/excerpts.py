"""The source lines around each frame, so that a log folder can be read on another machine."""

from __future__ import annotations

import ast
import linecache
import warnings
from pathlib import Path

LINES_AROUND = 4
MAX_LINES_TO_DEFINITION = 40
MAX_LINE_LENGTH = 400
MAX_FILE_BYTES = 16 << 20
MAX_PARSED_LENGTH = 1 << 20
# They hold statements without being one. By name, since Python 3.8 has no `match`.
CLAUSES = ("ExceptHandler", "match_case")


def read_lines(path: Path) -> list[str]:
    try:
        if not path.is_file() or path.stat().st_size > MAX_FILE_BYTES:
            return []
        return path.read_text("utf-8-sig", errors="replace").rstrip("\n").split("\n")
    except OSError:
        return []


def cell_lines(file: str) -> list[str]:
    """Inside a notebook's kernel, cells have a file's name but lie only in this cache, with no time of change."""
    entry = linecache.cache.get(file)
    return [line.rstrip("\n") for line in entry[2]] if entry and len(entry) == 4 and entry[1] is None else []


def parse(lines: list[str]) -> ast.AST | None:
    source = "\n".join(lines)
    if len(source) > MAX_PARSED_LENGTH:
        return None
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):  # The program may run on a later Python.
        return None


def definition_line(node: ast.AST, line: int) -> int | None:
    """Where the innermost function around a line begins, or else the module's statement that holds it."""
    for child in ast.iter_child_nodes(node):
        if type(child).__name__ in CLAUSES or (
            isinstance(child, ast.stmt) and child.lineno <= line <= (child.end_lineno or 0)
        ):
            is_function = isinstance(child, (ast.FunctionDef, ast.AsyncFunctionDef))
            own = child.lineno if isinstance(child, ast.stmt) and (is_function or isinstance(node, ast.Module)) else 0
            if found := definition_line(child, line) or own:
                return found
    return None


def first_line_shown(tree: ast.AST | None, line: int, is_python: bool) -> int:
    """Python reaches back to its `def`, since an enclosing `with` names the stream."""
    start = (tree and definition_line(tree, line) or 1) if is_python else line
    return max(1, line - MAX_LINES_TO_DEFINITION, min(start, line - LINES_AROUND))


def excerpts(file: str, wanted: set[int], folder: str) -> list[dict[str, object]]:
    lines = cell_lines(file) or read_lines(Path(folder, file))
    spans: list[list[int]] = []
    is_python = file.endswith(".py")
    tree = parse(lines) if is_python else None
    for first, last in sorted(
        (first_line_shown(tree, n, is_python), n + LINES_AROUND) for n in wanted if n <= len(lines)
    ):
        if spans and first <= spans[-1][1] + 1:
            spans[-1][1] = max(spans[-1][1], last)
        else:
            spans.append([first, last])
    return [
        {"file": file, "firstLine": first, "lines": [text[:MAX_LINE_LENGTH] for text in lines[first - 1 : last]]}
        for first, last in spans
    ]
