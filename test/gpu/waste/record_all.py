"""Runs twins in forks of one interpreter, which spares each the import of PyTorch. Run it under `memlane-run -o OUT`:

    python record_all.py OUT 'held_logits.bad=held_logits.py bad' ...

A run's output goes to OUT/NAME/output.txt. Afterwards, `python record_all.py OUT` moves its log there.
"""
import os
import runpy
import sys
from pathlib import Path

AT_ONCE = 5
out, runs = Path(sys.argv[1]), sys.argv[2:]


def wait() -> None:
    pid, status = os.wait()
    print(f"pid {pid}: exit {os.waitstatus_to_exitcode(status)}", flush=True)


if not runs:
    for note in out.glob("*/pid"):
        for log in out.glob(f"*-{note.read_text()}-*.mlog*"):
            log.rename(note.with_name(log.name))
        note.unlink()
    sys.exit()

import torch._dynamo  # noqa: E402, F401 (optimizers import it)

for index, run in enumerate(runs):
    if index >= AT_ONCE:
        wait()
    name, command = run.split("=")
    (out / name).mkdir()
    if os.fork() == 0:
        (out / name / "pid").write_text(str(os.getpid()))
        for stream, file in enumerate(("output.txt", "errors.txt"), 1):
            os.dup2(os.open(out / name / file, os.O_WRONLY | os.O_CREAT), stream)
        sys.argv = command.split()
        runpy.run_path(sys.argv[0], run_name="__main__")
        sys.exit()
for _ in runs[:AT_ONCE]:
    wait()
