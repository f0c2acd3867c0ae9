"""What compute-sanitizer and PyTorch's CUDA Sanitizer say about the twins in deep.json: `other_tools.py [NAME...]`.

Runs on a GPU host, and prints a Markdown table. A tool finds a bug if it reports the bad twin and not the good one.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from record import build, program

TIMEOUT_SECONDS = 60
SANITIZER = ["compute-sanitizer", "--target-processes", "all", "--report-api-errors", "no"]
SANITIZER_REPORT = r"ERROR SUMMARY: [1-9]|= (?:Invalid|Uninitialized|Use-)"
TOOLS = {
    "memcheck": ([*SANITIZER, "--track-stream-ordered-races", "all"], SANITIZER_REPORT),
    "initcheck": ([*SANITIZER, "--tool", "initcheck"], SANITIZER_REPORT),
    "CUDA Sanitizer": (["env", "TORCH_CUDA_SANITIZER=1"], r"CSAN detected"),
}


def outcome(source: Path, tool: str, twin: str) -> str:
    prefix, report = TOOLS[tool]
    if source.suffix == ".cu" and tool == "CUDA Sanitizer":
        return "silent"
    command = ["timeout", "-k", "1", str(TIMEOUT_SECONDS), *prefix, *program(source), twin]
    run = subprocess.run(command, cwd=source.parent, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if re.search(report, run.stdout):
        return "reports"
    return "silent" if "observed:" in run.stdout else "failed"


def verdict(source: Path, tool: str) -> str:
    bad = outcome(source, tool, "bad")
    if bad != "reports":
        return bad
    return {"silent": "finds", "reports": "reports both twins", "failed": "failed"}[outcome(source, tool, "good")]


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
        cases = Path(shutil.copytree(Path(__file__).parent / "cases", Path(scratch) / "cases"))
        sources = [cases / name for name in sys.argv[1:] or json.loads((cases / "deep.json").read_text())]
        list(pool.map(build, [source for source in sources if source.suffix == ".cu"]))
        rows = [[pool.submit(verdict, source, tool) for tool in TOOLS] for source in sources]
        print(f"| Case | {' | '.join(TOOLS)} |\n|---|{'---|' * len(TOOLS)}")
        for source, row in zip(sources, rows, strict=True):
            print(f"| {source.stem} | {' | '.join(cell.result() for cell in row)} |", flush=True)


if __name__ == "__main__":
    main()
