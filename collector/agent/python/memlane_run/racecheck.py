from __future__ import annotations

import os
import shutil
import socket

from .errors import RunnerError
from .options import Options


def racecheck_command(options: Options, run: str) -> list[str]:
    toolkit = os.environ.get("CUDA_HOME", "/usr/local/cuda")
    tool = shutil.which("compute-sanitizer") or shutil.which("compute-sanitizer", path=f"{toolkit}/bin")
    if not tool:
        raise RunnerError("--racecheck needs the CUDA toolkit's compute-sanitizer, on PATH or under CUDA_HOME")
    report = options.output.resolve() / f"racecheck-{socket.gethostname()}-{run}.xml"
    # The tool expands % in the name.
    save = ["--xml", "--save", str(report).replace("%", "%%")]
    return [tool, "--tool", "racecheck", "--target-processes", "all", *save, *options.command]
