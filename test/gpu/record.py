"""Records the cases and workloads under the agent. Runs on a GPU host and needs only Python and nvcc.

    python test/gpu/record.py OUT                          every case, as `bad` and `good`
    python test/gpu/record.py OUT 'torch_*' -w 'train.py plain 4' -w 'ddp=LAYERS=2 train.py ddp 4'

OUT receives recordings-N.tar.xz, which hold a log folder for each run with its output.txt.
"""

import argparse
import contextlib
import fnmatch
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tarfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
ARCHIVES = 3


@dataclass
class Run:
    name: str
    command: list[str]
    source: Path
    racecheck: bool = False


def execute(command: list[str], folder: Path, output: Path, timeout: float) -> str:
    """Returns how the command ended. Its stdout goes to `output`, and its stderr beside it if there is any."""
    errors = output.with_name("errors.txt")
    with output.open("w") as stdout, errors.open("w") as stderr:
        process = subprocess.Popen(command, cwd=folder, stdout=stdout, stderr=stderr, start_new_session=True)
    try:
        ending = f"exit {process.wait(timeout)}"
    except subprocess.TimeoutExpired:
        ending = "timed out"
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    if not errors.stat().st_size:
        errors.unlink()
    return ending


def record(run: Run, options: argparse.Namespace) -> bool:
    logs = options.scratch / "recordings" / run.name
    logs.mkdir(parents=True)
    runner = [sys.executable, str(options.scratch / "agent/memlane-run"), "-o", str(logs)]
    started = time.monotonic()
    mode = ["--racecheck"] if run.racecheck else ["--deep"] if options.deep else []
    command = [*runner, *mode, "--", *run.command]
    ending = execute(command, run.source.parent, logs / "output.txt", options.timeout)
    shown = logs / ("errors.txt" if ending != "exit 0" and (logs / "errors.txt").exists() else "output.txt")
    last_line = shown.read_text(errors="replace").strip().rpartition("\n")[2]
    print(f"{run.name}: {ending}, {time.monotonic() - started:.0f} s: {last_line[:100]}", flush=True)
    return ending == "exit 0"


def build(source: Path) -> bool:
    command = ["nvcc", "-arch=native", "-g", "-lineinfo", source.name, "-o", source.stem]
    return subprocess.run(command, cwd=source.parent, check=False).returncode == 0


def program(source: Path) -> list[str]:
    return {".py": ["python", source.name], ".cu": [f"./{source.stem}"]}.get(source.suffix, [source.name])


def twins(source: Path, kind: str) -> list[Run]:
    racecheck = kind == "shared-memory-race"
    return [Run(f"{source.stem}.{twin}", [*program(source), twin], source, racecheck) for twin in ("bad", "good")]


def workload(text: str, folder: Path) -> Run:
    """`[name=][VARIABLE=value...] script.py arguments...`; a .cu file or a program on PATH may stand for the script."""
    match = re.match(r"([a-z][\w.-]*)=(.*)", text)
    words = shlex.split(match[2] if match else text)
    start = next(i for i, word in enumerate(words) if "=" not in word)
    name = match[1] if match else ".".join([Path(words[start]).stem, *words[start + 1 : start + 2]])
    source = folder / words[start]
    command = ["env", *words[:start], *program(source), *words[start + 1 :]]
    return Run(name, command, source)


def pack(folders: list[Path], archive: Path) -> None:
    with tarfile.open(archive, "w:xz", preset=2) as tar:
        for folder in folders:
            tar.add(folder, folder.name)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("out", type=Path)
    add("patterns", nargs="*", help="the cases to run, by name; without any, all unless workloads are given")
    add("-w", "--workload", action="append", default=[], help="a script in workloads/ and its arguments")
    add("--deep", action="store_true", help="record with --deep")
    add("--cases", type=Path, default=HERE / "cases")
    add("--agent", type=Path, default=HERE.parent.parent / "dist/agent")
    add("--scratch", type=Path, default=Path("/tmp/memlane"), help="where copies run, so that logs show no checkout")
    add("--timeout", type=float, default=90, help="seconds for each run")
    add("--jobs", type=int, default=os.cpu_count())
    return parser.parse_intermixed_args()


def main() -> int:
    options = parse_options()
    scratch: Path = options.scratch
    sources = {"cases": options.cases, "workloads": HERE / "workloads", "agent": options.agent}
    for name in (*sources, "recordings"):
        shutil.rmtree(scratch / name, ignore_errors=True)
    for name, source in sources.items():
        shutil.copytree(source, scratch / name)

    patterns = options.patterns or ([] if options.workload else ["*"])
    kinds = {
        scratch / "cases" / file: kind
        for listing in ("expected.json", "deep.json")
        for file, kind in json.loads((scratch / "cases" / listing).read_text()).items()
        if any(fnmatch.fnmatch(name, pattern) for pattern in patterns for name in (file, Path(file).stem))
    }
    runs = [workload(text, scratch / "workloads") for text in options.workload]
    runs += [run for source, kind in kinds.items() for run in twins(source, kind)]
    native = [run for run in runs if run.source.suffix == ".cu"]

    def build_and_record(source: Path) -> bool:
        return build(source) and all([record(run, options) for run in native if run.source == source])

    with ThreadPoolExecutor(options.jobs) as pool:
        jobs = [pool.submit(record, run, options) for run in runs if run not in native]
        jobs += [pool.submit(build_and_record, source) for source in {run.source for run in native}]
        succeeded = all([job.result() for job in jobs])
        folders = sorted((scratch / "recordings").glob("*"))
        options.out.mkdir(parents=True, exist_ok=True)
        shares = [folders[i::ARCHIVES] for i in range(min(ARCHIVES, len(folders)))]
        list(pool.map(pack, shares, [options.out / f"recordings-{i}.tar.xz" for i in range(len(shares))]))
    return 0 if jobs and succeeded else 1


if __name__ == "__main__":
    sys.exit(main())
