"""Correct one-rank FSDP2 training in mixed precision, with explicit prefetching and gradient accumulation."""
import os

import torch
import torch.distributed as dist
from torch import nn
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import MixedPrecisionPolicy, fully_shard

os.environ.setdefault("NCCL_SOCKET_IFNAME", "lo")
torch.cuda.set_device(0)
dist.init_process_group("nccl", store=dist.HashStore(), rank=0, world_size=1)
mesh = init_device_mesh("cuda", (1,))
policy = MixedPrecisionPolicy(param_dtype=torch.bfloat16, reduce_dtype=torch.float32)

blocks = [nn.TransformerEncoderLayer(256, 4, 1024, dropout=0.0, batch_first=True) for _ in range(4)]
model = nn.Sequential(nn.Embedding(1024, 256), *blocks, nn.Linear(256, 1024)).cuda()
for block in blocks:
    fully_shard(block, mesh=mesh, mp_policy=policy)
fully_shard(model, mesh=mesh, mp_policy=policy)
for earlier, later in zip(blocks, blocks[1:], strict=False):
    earlier.set_modules_to_forward_prefetch([later])
    later.set_modules_to_backward_prefetch([earlier])
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4)

for step in range(8):
    updates = step % 2 == 1
    model.set_requires_gradient_sync(updates)
    tokens = torch.randint(1024, (8, 64), device="cuda")
    loss = nn.functional.cross_entropy(model(tokens).float().flatten(0, 1), tokens.flatten())
    loss.backward()
    if updates:
        optimizer.step()
        optimizer.zero_grad()

torch.cuda.synchronize()
assert loss.isfinite()
dist.destroy_process_group()
print("ok")
