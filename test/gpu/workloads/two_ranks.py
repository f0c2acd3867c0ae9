"""Correct data-parallel training on one GPU: `torchrun --nproc-per-node 2 two_ranks.py`. Rank 1 has more data."""

import torch
import torch.distributed as dist
from torch import nn

dist.init_process_group("gloo")
layers = nn.Sequential(nn.Linear(1024, 2048), nn.GELU(), nn.Linear(2048, 1024)).cuda()
model = nn.parallel.DistributedDataParallel(layers, bucket_cap_mb=4)
optimizer = torch.optim.AdamW(model.parameters())
for _ in range(4):
    batch = torch.randn(4096 if dist.get_rank() == 1 else 256, 1024, device="cuda")
    loss = nn.functional.mse_loss(model(batch), batch)
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
print("rank", dist.get_rank(), "loss", loss.item())
dist.destroy_process_group()
