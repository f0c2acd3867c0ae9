"""What recording costs: `overhead.py AGENT_DIR [--rounds N] [--steps N]`, on an otherwise idle GPU host.

Interleaves bare, Memlane and PyTorch-recorder runs of `train.py plain`, and prints two Markdown tables.
"""

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

TRAIN = Path(__file__).parent / "workloads" / "train.py"
# Runs train.py and then reports the memory that the process holds.
RUNNER = """
import runpy, sys
sys.argv.pop(0)
{prepare}
runpy.run_path(sys.argv[0], run_name="__main__")
print(open("/proc/self/status").read())
"""
PYTORCH_RECORDER = "import torch; torch.cuda.memory._record_memory_history(stacks='python')"
VARIANTS = ("bare", "Memlane", "PyTorch's recorder")


def figure(pattern: str, output: str) -> float:
    found = re.search(pattern, output)
    if not found:
        sys.exit(f"No match for {pattern} in:\n{output}")
    return float(found[1])


def run(variant: str, agent: Path, steps: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as logs:
        prefix = [str(agent / "memlane-run"), "-o", logs, "--"] if variant == "Memlane" else []
        script = RUNNER.format(prepare=PYTORCH_RECORDER if variant == VARIANTS[2] else "")
        command = [*prefix, sys.executable, "-c", script, str(TRAIN), "plain", str(steps)]
        output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
        return {
            "ms": figure(r"ms_per_step=([\d.]+)", output),
            "resident MiB": figure(r"VmRSS:\s+(\d+)", output) / 1024,
            "log MiB": sum(os.path.getsize(log) for log in Path(logs).iterdir() if log.is_file()) / 2**20,
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("agent", type=Path, help="the folder that `memlane agent` wrote")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--steps", type=int, default=150)
    parser.add_argument("--long-steps", type=int, default=1500, help="length of the second run for memory")
    options = parser.parse_args()

    runs: dict[str, list[dict[str, float]]] = {variant: [] for variant in VARIANTS}
    for index in range(options.rounds):
        turn = index % len(VARIANTS)
        for variant in VARIANTS[turn:] + VARIANTS[:turn]:
            runs[variant].append(run(variant, options.agent, options.steps))

    def median(variant: str, key: str) -> float:
        return statistics.median(result[key] for result in runs[variant])

    print(f"| train.py plain {options.steps} | Median step (ms) | Ratio to bare | Each run (ms) |\n|---|---|---|---|")
    for variant in VARIANTS:
        step, each = median(variant, "ms"), ", ".join(str(result["ms"]) for result in runs[variant])
        print(f"| {variant} | {step:.2f} | {step / median('bare', 'ms'):.3f} | {each} |", flush=True)

    long = run("Memlane", options.agent, options.long_steps)
    short = {key: median("Memlane", key) for key in long}
    print(f"\n| Steps | Resident beyond a bare run of {options.steps} (MiB) | Log (MiB) |\n|---|---|---|")
    for steps, result in ((options.steps, short), (options.long_steps, long)):
        print(f"| {steps} | {result['resident MiB'] - median('bare', 'resident MiB'):.1f} | {result['log MiB']:.1f} |")


if __name__ == "__main__":
    main()
