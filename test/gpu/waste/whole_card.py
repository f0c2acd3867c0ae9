"""Uses the card through PyTorch, NCCL, graphs and the runtime, and prints what nvidia-smi then shows."""
import os
import subprocess

import torch
import torch.distributed as dist
from cuda.bindings import runtime

dist.init_process_group("nccl", store=dist.HashStore(), rank=0, world_size=1)
values = torch.ones(1024, 1024, device="cuda")
dist.all_reduce(values)
values = values @ values
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    for _ in range(2000):
        values.mul_(0.5)
graph.replay()
runtime.cudaMalloc(128 << 20)
pinned = torch.empty(65 << 20, dtype=torch.uint8, pin_memory=True)
large = torch.ones(64 << 20, device="cuda")
query = ["nvidia-smi", "--query-compute-apps=pid,used_memory", "--format=csv,noheader"]
print(os.getpid(), subprocess.check_output(query, text=True))
dist.destroy_process_group()
