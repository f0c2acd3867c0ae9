"""What recording costs: `overhead.py AGENT_DIR`, on an otherwise idle GPU host.

Times bare, Memlane and PyTorch-recorder runs of `train.py plain` in turn, and prints two Markdown tables.
Starting a run takes longer than timing it, so all start together and then wait for their turn.
"""

import argparse
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

TRAIN = Path(__file__).parent / "workloads" / "train.py"
BARE, MEMLANE, RECORDER = VARIANTS = ("bare", "Memlane", "PyTorch's recorder")

# train.py first synchronises after its warm-up, just before it starts its clock.
RUNNER = """
import runpy, sys, torch

def wait_for_turn():
    torch.cuda.synchronize = synchronize
    synchronize()
    print("ready", flush=True)
    input()

synchronize, torch.cuda.synchronize = torch.cuda.synchronize, wait_for_turn
{prepare}
sys.argv.pop(0)
runpy.run_path(sys.argv[0], run_name="__main__")
print(open("/proc/self/status").read())
"""


class Run:
    def __init__(self, variant: str, steps: int, agent: Path, scratch: str) -> None:
        self.variant, self.steps = variant, steps
        self._logs = Path(tempfile.mkdtemp(dir=scratch))
        self._output = ""
        prefix = [str(agent / "memlane-run"), "-o", str(self._logs), "--"] if variant == MEMLANE else []
        prepare = "torch.cuda.memory._record_memory_history(stacks='python')" if variant == RECORDER else ""
        command = [*prefix, sys.executable, "-c", RUNNER.format(prepare=prepare), str(TRAIN), "plain", str(steps)]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def wait_until_ready(self) -> None:
        if "ready\n" not in (self._process.stdout or ()):
            sys.exit(f"The {self.variant} run ended during its warm-up.")

    def finish(self) -> None:
        self._output = self._process.communicate("\n")[0]
        print(f"{self.variant}: {self.step_ms()} ms, {self.resident_mib():.0f} MiB", file=sys.stderr, flush=True)

    def _figure(self, pattern: str) -> float:
        found = re.search(pattern, self._output)
        if not found:
            sys.exit(f"The {self.variant} run failed:\n{self._output}")
        return float(found[1])

    def step_ms(self) -> float:
        return self._figure(r"ms_per_step=([\d.]+)")

    def resident_mib(self) -> float:
        return self._figure(r"VmRSS:\s+(\d+)") / 1024

    def log_mib(self) -> float:
        return sum(log.stat().st_size for log in self._logs.glob("*.mlog")) / 2**20


def print_tables(timed: list[Run], long: Run) -> None:
    runs = {variant: [run for run in timed if run.variant == variant] for variant in VARIANTS}
    step = {variant: statistics.median(map(Run.step_ms, runs[variant])) for variant in VARIANTS}
    print(f"| train.py plain {timed[0].steps} | Median step (ms) | Ratio to bare | Each run (ms) |\n|---|---|---|---|")
    for variant in VARIANTS:
        each = ", ".join(str(run.step_ms()) for run in runs[variant])
        print(f"| {variant} | {step[variant]:.2f} | {step[variant] / step[BARE]:.3f} | {each} |")

    bare = statistics.median(map(Run.resident_mib, runs[BARE]))
    print("\n| Steps under Memlane | Resident beyond a bare run (MiB) | Log (MiB) |\n|---|---|---|")
    for group in (runs[MEMLANE], [long]):
        resident = statistics.median(map(Run.resident_mib, group))
        print(f"| {group[0].steps} | {resident - bare:.1f} | {group[0].log_mib():.1f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("agent", type=Path, help="the folder that `memlane agent` wrote")
    parser.add_argument("--rounds", type=int, default=5, help="each holds about 7 GiB of GPU memory")
    parser.add_argument("--steps", type=int, default=150)
    parser.add_argument("--long-steps", type=int, default=1500, help="for a second reading of memory")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        long = Run(MEMLANE, options.long_steps, options.agent, scratch)
        # Each round begins with another variant, so that drift favours none.
        order = [VARIANTS[(first + i) % len(VARIANTS)] for first in range(options.rounds) for i in range(len(VARIANTS))]
        timed = [Run(variant, options.steps, options.agent, scratch) for variant in order]
        for run in (long, *timed):
            run.wait_until_ready()
        for run in (*timed, long):
            run.finish()
        print_tables(timed, long)


if __name__ == "__main__":
    main()
