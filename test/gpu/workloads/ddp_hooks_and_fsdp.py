"""Correct one-rank NCCL training: DDP with bucket views and communication hooks, then FSDP1 in mixed precision."""

import contextlib

import torch
import torch.distributed as dist
from torch import nn
from torch.distributed.algorithms.ddp_comm_hooks import default_hooks
from torch.distributed.fsdp import FullyShardedDataParallel, MixedPrecision
from torch.distributed.fsdp.wrap import ModuleWrapPolicy


def build() -> nn.Module:
    return nn.Sequential(*(nn.TransformerEncoderLayer(256, 4, 1024, batch_first=True) for _ in range(3))).cuda()


def train(model: nn.Module, accumulate: bool) -> float:
    optimizer = torch.optim.AdamW(model.parameters())
    for step in range(6):
        local_only = accumulate and step % 2 == 0
        batch = torch.randn(8, 64, 256).pin_memory().to("cuda", non_blocking=True)
        with model.no_sync() if local_only else contextlib.nullcontext():
            loss = model(batch).float().square().mean()
            loss.backward()
        if not local_only:
            optimizer.step()
            optimizer.zero_grad()
    return loss.item()


torch.cuda.set_device(0)
dist.init_process_group("nccl", store=dist.HashStore(), rank=0, world_size=1)
for hook in (default_hooks.allreduce_hook, default_hooks.fp16_compress_hook):
    replica = nn.parallel.DistributedDataParallel(build(), [0], bucket_cap_mb=1, gradient_as_bucket_view=True)
    replica.register_comm_hook(None, hook)
    print(hook.__name__, train(replica, accumulate=True))
sharded = FullyShardedDataParallel(
    build(),
    auto_wrap_policy=ModuleWrapPolicy({nn.TransformerEncoderLayer}),
    mixed_precision=MixedPrecision(param_dtype=torch.bfloat16, reduce_dtype=torch.bfloat16),
    device_id=0,
)
print("fsdp", train(sharded, accumulate=False))
dist.destroy_process_group()
