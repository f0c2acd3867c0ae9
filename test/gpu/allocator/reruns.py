"""Real allocator counters under other settings and limits: `reruns.py OUT_DIR`.

Writes reruns.json, and snapshots of a few of the runs for `memlane whatif` to predict the others from.
"""

import gc
import gzip
import json
import os
import pickle
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel

SETTINGS = [
    "",
    "expandable_segments:True",
    "max_split_size_mb:64",
    "max_split_size_mb:64,max_non_split_rounding_mb:256",
    "roundup_power2_divisions:1",
    "roundup_power2_divisions:[4:8,32:2,>:4]",
    "large_segment_size_mb:64",
    "garbage_collection_threshold:0.5",
    "garbage_collection_threshold:0.8",
    "garbage_collection_threshold:0.6,max_split_size_mb:128",
    "garbage_collection_threshold:0.6,expandable_segments:True",
    "expandable_segments:True,roundup_power2_divisions:8",
]
# Limits are multiples of the workload's own peak, so that some runs fail, some retry and some fit.
HEADROOMS = [1.02, 1.15, 1.4, 2.0]
SNAPSHOTS = {
    ("train", "", None): "train",
    ("train", "", 1.4): "train_limited",
    ("train", "garbage_collection_threshold:0.5", 2.0): "train_collected",
    ("churn", "", None): "churn",
    ("churn", "", 1.4): "churn_limited",
    ("churn", "expandable_segments:True", 1.15): "churn_expandable_limited",
}


def train():
    """A transformer on batches of varying length, which fragments the cache."""
    layers = [nn.TransformerEncoderLayer(512, 8, 2048, batch_first=True, device="cuda") for _ in range(2)]
    model = nn.Sequential(nn.Embedding(8192, 512, device="cuda"), *layers, nn.Linear(512, 8192, device="cuda"))
    optimizer = torch.optim.AdamW(model.parameters())
    for length in (120, 200, 90, 310, 260, 380, 150, 440):
        batch = torch.randint(8192, (16, length), device="cuda")
        with sdpa_kernel(SDPBackend.FLASH_ATTENTION), torch.autocast("cuda", torch.bfloat16):
            loss = nn.functional.cross_entropy(model(batch).flatten(0, 1), batch.flatten())
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()


def churn():
    """Blocks of all sizes, freed at random, on two streams, with one cache flush."""
    dice = random.Random(7)
    streams = [torch.cuda.current_stream(), SIDE_STREAM]
    live = []
    for i in range(900):
        with torch.cuda.stream(streams[dice.random() < 0.25]):
            live.append(torch.empty(int(2 ** dice.uniform(8, 27.5)), dtype=torch.uint8, device="cuda"))
        if len(live) > 60:
            live.pop(dice.randrange(len(live)))
        if i == 450:
            torch.cuda.empty_cache()


def trial(workload, conf, headroom, peak, out):
    gc.collect()
    torch._C._cuda_clearCublasWorkspaces()
    torch.cuda.empty_cache()
    assert torch.cuda.memory_reserved() == 0
    torch.cuda.reset_peak_memory_stats()
    torch.cuda.reset_accumulated_memory_stats()
    total = torch.cuda.mem_get_info()[1]
    fraction = headroom * peak / total if headroom else 1.0
    torch.cuda.set_per_process_memory_fraction(fraction)
    name = SNAPSHOTS.get((workload.__name__, conf, headroom))
    if name:
        torch.cuda.memory._record_memory_history(stacks="python")
    failed = False
    try:
        workload()
    except torch.OutOfMemoryError:
        failed = True
    stats = torch.cuda.memory_stats()
    if name:
        (out / f"{name}.pickle.gz").write_bytes(gzip.compress(pickle.dumps(torch.cuda.memory._snapshot())))
        torch.cuda.memory._record_memory_history(enabled=None)
    return {
        "workload": workload.__name__,
        "conf": conf,
        "limitBytes": int(fraction * total) if headroom else None,
        "snapshot": name,
        "outOfMemory": failed,
        "allocations": stats["allocation.all.allocated"],
        "retries": stats["num_alloc_retries"],
        "peakRequestedBytes": stats["requested_bytes.all.peak"],
        "peakAllocatedBytes": stats["allocated_bytes.all.peak"],
        "peakReservedBytes": stats["reserved_bytes.all.peak"],
        "finalReservedBytes": stats["reserved_bytes.all.current"],
    }


def rerun(conf):
    environment = {**os.environ, "PYTORCH_CUDA_ALLOC_CONF": conf, "OMP_NUM_THREADS": "1"}
    child = subprocess.run([sys.executable, *sys.argv, conf], env=environment, stdout=subprocess.PIPE, text=True)
    return child.stdout.splitlines()


out = Path(sys.argv[1])
if len(sys.argv) > 2:
    SIDE_STREAM = torch.cuda.Stream()
    for workload in (train, churn):
        peak = None
        for headroom in (None, *HEADROOMS):
            result = trial(workload, sys.argv[2], headroom, peak, out)
            peak = peak or result["peakRequestedBytes"]
            print(json.dumps(result), flush=True)
else:
    with ThreadPoolExecutor(len(SETTINGS)) as pool:
        rows = [row for rows in pool.map(rerun, SETTINGS) for row in rows]
    (out / "reruns.json").write_text("[\n" + ",\n".join(rows) + "\n]\n")
    print(f"{len(rows)} runs with PyTorch {torch.__version__} on {torch.cuda.get_device_name()}")
