"""`%load_ext memlane`, and then `%%memlane` at the top of a cell, which records it and shows its report below."""

from __future__ import annotations

import ast
import html
import linecache
import subprocess
import sys
from pathlib import Path
from types import CodeType
from typing import Any

import memlane_app
from IPython.core.error import UsageError
from IPython.display import display
from memlane_run.errors import RunnerError

from .kernel import KernelRecording

# The report runs its own script, and gets no access to the notebook.
FRAME = (
    '<iframe title="Memlane report" sandbox="allow-scripts allow-downloads" allow="clipboard-write" '
    'style="width: 100%; height: 720px; border: 1px solid #8884; resize: vertical" srcdoc="{}"></iframe>'
)
FAILED = 2


def compile_cell(shell: Any, cell: str, name: str) -> tuple[CodeType, CodeType]:
    """Its statements and its value, under a name that reads well in a finding, with lines numbered as they show."""
    source = shell.transform_cell(cell if cell.startswith("%%") else f"# %%memlane\n{cell}")
    linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
    tree = shell.transform_ast(ast.parse(source, name))
    ends_in_value = tree.body and isinstance(tree.body[-1], ast.Expr)
    value = ast.Expression(tree.body.pop().value) if ends_in_value else ast.parse("None", mode="eval")
    return shell.compile(tree, name, "exec"), shell.compile(value, name, "eval")


def run_memlane(*arguments: str | Path) -> str:
    result = subprocess.run(memlane_app.command(*arguments), capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if result.returncode == FAILED or result.returncode < 0:
        raise RunnerError(result.stderr.strip().removeprefix("memlane: ") or f"{arguments[0]} was killed")
    return result.stdout


def show(logs: Path, output: Path | None) -> None:
    if not any(logs.glob("*.mlog")):
        raise RunnerError("nothing was recorded: neither this kernel nor a process of this cell has used CUDA")
    database, page = logs / f"{logs.name}.memlane", logs / "cell.html"
    run_memlane("import", logs, "-o", database)
    # As text too, which stays where a viewer strips scripts.
    print(run_memlane("check", database), end="")
    run_memlane("report", database, "-o", page)
    bundle = {"text/html": FRAME.format(html.escape(page.read_text("utf-8"))), "text/plain": "<Memlane report>"}
    display(bundle, raw=True)  # type: ignore[no-untyped-call]
    # Last, so that a name that cannot be written does not cost the cell its report.
    if output:
        run_memlane("import", database, "--output", output)


def output_of(line: str) -> Path | None:
    flag, _, name = line.strip().partition(" ")
    if flag and (flag != "-o" or not name.strip()):
        raise UsageError("%%memlane takes nothing but -o FILE, which keeps the recording")
    return Path(name.strip().strip("'\"")).expanduser().absolute() if flag else None


def load_ipython_extension(shell: Any) -> None:
    try:
        recording = KernelRecording.of_this_process()
    except (RunnerError, OSError) as error:
        raise UsageError(f"memlane: {error}") from error

    def memlane(line: str, cell: str) -> object:
        """Records the cell, and shows its findings and its report. `%%memlane -o FILE` also keeps the recording."""
        output = output_of(line)
        name = f"cell-{len(shell.history_manager.input_hist_raw) - 1}"
        statements, value = compile_cell(shell, cell, f"{name}.py")
        recording.begin_cell()
        try:
            exec(statements, shell.user_global_ns, shell.user_ns)
            return eval(value, shell.user_global_ns, shell.user_ns)
        finally:
            # After an exception too: running out of memory is one.
            try:
                with recording.end_cell(name) as logs:
                    show(logs, output)
            except (RunnerError, OSError) as error:
                print(f"memlane: {error}", file=sys.stderr)

    shell.register_magic_function(memlane, "cell")
