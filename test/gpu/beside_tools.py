"""Records beside other tools: `beside_tools.py OUT [WORKLOAD...]`, on a GPU host with nvcc.

torch.profiler and Nsight Systems must see kernels while Memlane records. CUPTI must see no call that the interposer
has missed, in `train.py` or in any WORKLOAD, which is written as for record.py. OUT receives the recordings.
"""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
TOOLKIT = Path(shutil.which("nvcc") or sys.exit("nvcc is not on the PATH")).resolve().parents[1]
TRAIN = [sys.executable, HERE / "workloads/train.py", "prefetch", "2"]
PROFILED = """
import runpy, sys, torch
sys.argv.pop(0)
with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
    runpy.run_path(sys.argv[0])
print("on the GPU:", sum(event.device_type == torch.autograd.DeviceType.CUDA for event in profile.events()))
"""
# The interposer learns of these two by other means than a call.
INFERRED = ("(context end)", "(module unload)")


def run(*command) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def runner(folder: Path) -> list:
    return [ROOT / "dist/agent/memlane-run", "-o", folder, "--"]


def torch_profiler(out: Path) -> bool:
    command = [sys.executable, "-c", PROFILED, *TRAIN[1:]]
    bare, recorded = (int(run(*prefix, *command).split()[-1]) for prefix in ([], runner(out / "torch-profiler")))
    print(f"torch.profiler saw {recorded} kernels and copies under Memlane, and {bare} without it")
    return 0 < bare == recorded


def nsight(out: Path) -> bool:
    nsys = shutil.which("nsys") or next(Path("/opt/nvidia").rglob("nsys"))
    profile = [nsys, "profile", "--sample=none", "--cpuctxsw=none", "-t", "cuda", "-o"]
    run(*profile, out / "nsys-outside", *runner(out / "nsys-outside"), *TRAIN)
    run(*runner(out / "nsys-inside"), *profile, out / "nsys-inside", *TRAIN)
    sizes = {path.name: path.stat().st_size for path in [*out.glob("nsys-*.*"), *out.glob("nsys-*/*.mlog*")]}
    print("Nsight Systems, around the runner and inside it, left", sizes)
    return all(any(out.glob(f"nsys-{where}{left}")) for where in ("outside", "inside") for left in (".*", "/*.mlog"))


def unwrapped_calls(out: Path, workloads: list[str]) -> bool:
    cupti = next(Path(sysconfig.get_path("purelib"), "nvidia").rglob("libcupti.so.*"))
    includes = [ROOT / "collector/agent/src", TOOLKIT / "include", next(cupti.parents[1].rglob("cupti.h")).parent]
    audit = out.resolve() / "unwrapped_calls.so"
    flags = ["-std=c++17", "-O1", "-shared", "-fPIC", f"-Wl,-rpath,{cupti.parent}", *(f"-I{each}" for each in includes)]
    run("g++", *flags, HERE / "unwrapped_calls.cpp", cupti, "-o", audit)
    scratch = out / "audited"
    flags = [f"-w{workload}" for workload in workloads or ["train.py plain 2"]]
    command = [sys.executable, HERE / "record.py", scratch, "--scratch", scratch.resolve(), *flags]
    subprocess.run(command, env={**os.environ, "CUDA_INJECTION64_PATH": str(audit)}, check=False)
    passed = True
    for errors in sorted(scratch.glob("recordings/*/errors.txt")):
        text = errors.read_text()
        wrapped = sum(map(int, re.findall(r"^wrapped: (\d+)", text, re.MULTILINE)))
        unwrapped = re.findall(r"^unwrapped: (.*)", text, re.MULTILINE)
        print(f"{errors.parent.name}: {wrapped} calls wrapped", *unwrapped, sep="\n    ")
        passed &= wrapped > 0 and all(call.startswith(INFERRED) for call in unwrapped)
    return passed and any(scratch.glob("recordings/*/errors.txt"))


def main() -> int:
    out = Path(sys.argv[1])
    out.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor() as pool:
        checks = [pool.submit(check, out) for check in (torch_profiler, nsight)]
        checks.append(pool.submit(unwrapped_calls, out, sys.argv[2:]))
    return 0 if all([check.result() for check in checks]) else 1


if __name__ == "__main__":
    sys.exit(main())
