"""What recording costs: `overhead.py AGENT_DIR`, on an otherwise idle GPU host.

Times bare, Memlane and PyTorch-recorder runs of `train.py` or `decode.py`, and prints two Markdown tables. A host's
speed drifts by a third within seconds, and differs between processors. So all runs start together, and then take turns
of a few steps on the same two processors.
"""

import argparse
import mmap
import random
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

WORKLOADS = Path(__file__).parent / "workloads"
BARE, MEMLANE, CUPTI, DEEP, RECORDER = VARIANTS = ("bare", "memlane", "cupti", "deep", "pytorch-recorder")
FLAGS = {MEMLANE: [], CUPTI: [], DEEP: ["--deep"]}
WARMUP_STEPS, TURN_STEPS = 17, 7

# The marker is a function of torch that each step calls once.
RUNNER = """
import itertools, os, runpy, sys, time, torch

def begin_step(*arguments):
    global started
    step = next(steps) - {warmup}
    if step >= 0 and step % {turn} == 0:
        torch.cuda.synchronize()
        step_ms = (time.perf_counter() - started) / {turn} * 1e3
        print("turn", step_ms, open("/proc/self/statm").read().split()[1], flush=True)
        if step == 0:
            for thread in os.listdir("/proc/self/task"):
                os.sched_setaffinity(int(thread), processors)
        input()
        started = time.perf_counter()
    return marker(*arguments)

steps, started, processors = itertools.count(), 0, sorted(os.sched_getaffinity(0))[-2:]
marker, torch.{marker} = torch.{marker}, begin_step
{prepare}
sys.argv.pop(0)
runpy.run_path(sys.argv[0], run_name="__main__")
"""


class Run:
    def __init__(self, variant: str, steps: int, options: argparse.Namespace, scratch: str) -> None:
        self.variant, self.steps = variant, steps
        self.step_ms: list[float] = []
        self.resident_mib: list[float] = []
        self._logs = Path(tempfile.mkdtemp(dir=scratch))
        runner = [str(options.agent / "memlane-run"), "-o", str(self._logs)]
        prefix = [*runner, *FLAGS[variant], "--"] if variant in FLAGS else []
        prepare = "torch.cuda.memory._record_memory_history(stacks='python')" if variant == RECORDER else ""
        decodes = options.mode == "decode"
        marker = "multinomial" if decodes else "randint"
        script = RUNNER.format(prepare=prepare, warmup=WARMUP_STEPS, turn=TURN_STEPS, marker=marker)
        workload = [WORKLOADS / "decode.py"] if decodes else [WORKLOADS / "train.py", options.mode]
        setting = ["env", "MEMLANE_INTERPOSE=0"] if variant == CUPTI else []
        command = [*setting, *prefix, sys.executable, "-c", script, *workload, str(steps)]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def wait_for_end_of_turn(self) -> float:
        for line in self.process.stdout or ():
            if line.startswith("turn "):
                _, step_ms, pages = line.split()
                self.resident_mib.append(int(pages) * mmap.PAGESIZE / 2**20)
                return float(step_ms)
        sys.exit(f"The {self.variant} run ended early.")

    def take_turn(self) -> None:
        print(file=self.process.stdin, flush=True)
        self.step_ms.append(self.wait_for_end_of_turn())

    def log_mib(self) -> float:
        return sum(log.stat().st_size for log in self._logs.glob("*.mlog")) / 2**20


def timed_turns(steps: int) -> int:
    """The last turn ends with the program, and is not timed."""
    return (steps - WARMUP_STEPS - 1) // TURN_STEPS


def print_tables(mode: str, timed: list[Run]) -> None:
    runs = {run.variant: [alike for alike in timed if alike.variant == run.variant] for run in timed}
    turns = {variant: [ms for run in group for ms in run.step_ms] for variant, group in runs.items()}
    print(f"| {mode}, {timed[0].steps} steps | Median step (ms) | Ratio of medians | Of means | Each run's median |")
    print("|---|---|---|---|---|")
    for variant, group in runs.items():
        ratios = (f"{of(turns[variant]) / of(turns[BARE]):.3f}" for of in (statistics.median, statistics.mean))
        each = ", ".join(f"{statistics.median(run.step_ms):.1f}" for run in group)
        print(f"| {variant} | {statistics.median(turns[variant]):.2f} | {' | '.join(ratios)} | {each} |")

    print("\n| Run | Resident at the end (MiB) | Growth since the first turn (MiB) | Log (MiB) |")
    print("|---|---|---|---|")
    for variant, group in runs.items():
        resident = statistics.median(run.resident_mib[-1] for run in group)
        growth = statistics.median(run.resident_mib[-1] - run.resident_mib[1] for run in group)
        print(f"| {variant} | {resident:.1f} | {growth:.1f} | {group[0].log_mib():.0f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("agent", type=Path, help="the folder that `memlane agent` wrote")
    parser.add_argument("--mode", default="plain", help="`decode`, or one of train.py's; `prefetch` uses two streams")
    parser.add_argument("--variants", nargs="+", choices=VARIANTS[1:], default=VARIANTS[1:], help="beside bare")
    parser.add_argument("--runs", type=int, default=5, help="of each variant; each holds 2.5 GiB of GPU memory")
    parser.add_argument("--steps", type=int, default=150)
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        runs = [Run(variant, options.steps, options, scratch) for variant in [BARE, *options.variants] * options.runs]
        for run in runs:
            run.wait_for_end_of_turn()
        for turn in range(timed_turns(options.steps)):
            for run in random.Random(turn).sample(runs, len(runs)):
                run.take_turn()
        print_tables(options.mode, runs)
        # An orderly exit takes seconds, and all runs now share two processors.
        for run in runs:
            run.process.terminate()
        for run in runs:
            run.process.wait()


if __name__ == "__main__":
    main()
