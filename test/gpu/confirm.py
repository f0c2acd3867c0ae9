"""Shows that `confirm` makes races happen, with the twins' stalls replaced by a pause on the host. Needs nvcc.

    memlane confirm test/fixtures/recordings/NAME.bad --plan PLANS/NAME.json     for each program, anywhere
    python test/gpu/confirm.py PLANS OUT

Each program in cases/ or libraries/ that has a plan runs as `bad` unaided, and as `bad` and `good` under that plan.
OUT receives confirm.tar.xz, with each run's output and logs. For a library it holds a recording too, to plan from.
"""

import argparse
import json
import os
import re
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from record import HERE, build, execute, pack, program

# Kernels that add with atomics make two correct runs differ, though by far less than this.
TOLERANCE = 1e-4


@dataclass
class Run:
    source: Path
    twin: str
    mode: str
    scratch: Path

    @property
    def folder(self) -> Path:
        return self.scratch / "runs" / f"{self.source.stem}.{self.twin}.{self.mode}"

    def start(self, options: argparse.Namespace) -> None:
        self.folder.mkdir(parents=True)
        runner = [sys.executable, str(options.agent.resolve() / "memlane-run"), "-o", str(self.folder)]
        plan = options.plans.resolve() / f"{self.source.stem}.json"
        prefix = {"unaided": [], "recorded": [*runner, "--"], "confirm": [*runner, "--confirm", str(plan), "--"]}
        command = [*prefix[self.mode], *program(self.source), self.twin]
        ending = execute(command, self.source.parent, self.folder / "output.txt", options.timeout)
        if ending != "exit 0":
            errors = "".join(file.read_text(errors="replace") for file in self.folder.glob("errors.txt"))
            print(f"{self.folder.name}: {ending}: {errors[-600:]}", flush=True)

    def printed(self, label: str) -> str | None:
        match = re.search(rf"^{label}: (.*)", (self.folder / "output.txt").read_text(errors="replace"), re.MULTILINE)
        return match[1] if match else None

    def observed(self) -> str:
        """A program that cannot judge itself prints values, which are compared with its good twin's."""
        values = self.printed("values")
        expected = values and Run(self.source, "good", "unaided", self.scratch).printed("values")
        if not values or not expected:
            return self.printed("observed") or "failed"
        pairs = zip(json.loads(values), json.loads(expected), strict=True)
        return "intact" if all(abs(a - b) < TOLERANCE for a, b in pairs) else "corrupted"

    def outcomes(self) -> list[str]:
        files = self.folder.glob("*.outcomes")
        return [each["outcome"] for file in files for each in json.loads(file.read_text())["outcomes"]]


def copy_without_stalls(scratch: Path) -> None:
    shutil.rmtree(scratch, ignore_errors=True)
    for name in ("cases", "libraries"):
        shutil.copytree(HERE / name, scratch / name)
    for twin in (scratch / "cases/twin.py", scratch / "cases/twin.cuh"):
        twin.write_text(re.sub(r"STALL = [\d_]+", "STALL = 0", twin.read_text()))
    # Some lose their race even so. A pause on the host lets the earlier side win, and orders nothing.
    for source in scratch.glob("cases/*.py"):
        source.write_text(source.read_text().replace(")  # EARLIER\n", "); __import__('time').sleep(0.2)\n"))
    for source in scratch.glob("cases/*.cu"):
        source.write_text(source.read_text().replace(";  // EARLIER\n", "; usleep(200000);\n"))
    (scratch / "cases/twin.cuh").write_text((scratch / "cases/twin.cuh").read_text() + "#include <unistd.h>\n")


def report(source: Path, scratch: Path) -> bool:
    unaided = Run(source, "bad", "unaided", scratch).observed()
    bad, good = (Run(source, twin, "confirm", scratch) for twin in ("bad", "good"))
    happened = bad.observed() == "corrupted" and "confirmed" in bad.outcomes()
    passed = unaided == "intact" and happened and good.observed() == "intact" and "confirmed" not in good.outcomes()
    cells = [f"{run.observed()}: {', '.join(sorted(set(run.outcomes())))}" for run in (bad, good)]
    print(f"{source.stem:30}{unaided:11}{cells[0]:35} {cells[1]:35} {'' if passed else 'UNEXPECTED'}")
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("plans", type=Path)
    add("out", type=Path)
    add("--agent", type=Path, default=HERE.parent.parent / "dist/agent")
    add("--scratch", type=Path, default=Path("/tmp/memlane-confirm"), help="emptied first; the copies run here")
    add("--timeout", type=float, default=90, help="seconds for each run")
    add("--jobs", type=int, default=os.cpu_count())
    options = parser.parse_args()
    scratch: Path = options.scratch
    copy_without_stalls(scratch)
    libraries = sorted(scratch.glob("libraries/*.py"))
    programs = [*libraries, *sorted(scratch.glob("cases/*.py")), *sorted(scratch.glob("cases/*.cu"))]
    sources = [source for source in programs if (options.plans / f"{source.stem}.json").exists()]

    def run_unaided(run: Run) -> None:
        if run.source.suffix == ".cu" and not build(run.source):
            raise RuntimeError(f"{run.source.name} does not compile")
        run.start(options)

    first = [Run(source, "bad", "recorded", scratch) for source in libraries]
    first += [Run(source, "good", "unaided", scratch) for source in libraries]
    first += [Run(source, "bad", "unaided", scratch) for source in sources]
    # These come afterwards, since a delay slows other processes on the GPU.
    second = [Run(source, twin, "confirm", scratch) for source in sources for twin in ("bad", "good")]
    with ThreadPoolExecutor(options.jobs) as pool:
        list(pool.map(run_unaided, first))
        list(pool.map(lambda run: run.start(options), second))
    print(f"{'':30}{'bad':11}{'bad, under confirm':36}good, under confirm")
    passed = [report(source, scratch) for source in sources]
    options.out.mkdir(parents=True, exist_ok=True)
    pack(sorted(scratch.glob("runs/*")), options.out / "confirm.tar.xz")
    return 0 if passed and all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
