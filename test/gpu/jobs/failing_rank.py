"""Data-parallel training on one GPU: `torchrun --nproc-per-node 2 failing_rank.py fits|survives|dies`.

Rank 1 alone keeps every step's output. Under `survives` and `dies` it then asks for more than it may have.
"""

import sys

import torch
import torch.distributed as dist
from torch import nn

mode = sys.argv[1]
dist.init_process_group("gloo")
rank = dist.get_rank()
torch.cuda.set_per_process_memory_fraction(2**30 / torch.cuda.get_device_properties(0).total_memory)
model = nn.parallel.DistributedDataParallel(nn.Linear(1024, 1024).cuda())
optimizer = torch.optim.SGD(model.parameters(), 0.1)
outputs = []
for step in range(8):
    batch = torch.randn(2048, 1024, device="cuda")
    output = model(batch)
    if rank == 1:
        outputs.append(output.detach().clone())
    if rank == 1 and step == 6 and mode != "fits":
        try:
            scratch = torch.empty(2**31, dtype=torch.uint8, device="cuda")
        except torch.OutOfMemoryError:
            if mode == "dies":
                raise
    nn.functional.mse_loss(output, batch).backward()
    optimizer.step()
    optimizer.zero_grad()
dist.destroy_process_group()
