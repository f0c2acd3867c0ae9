"""PyTorch's dcp.async_save copies weights on a stream that does not wait for the optimizer."""

import sys
import tempfile

import torch
import torch.distributed.checkpoint as dcp
from torch import distributed, nn
from torch.distributed.checkpoint.staging import DefaultStager, StagingOptions

torch.manual_seed(0)
distributed.init_process_group("gloo", store=distributed.HashStore(), rank=0, world_size=1)
model = nn.Sequential(nn.LayerNorm(512), nn.Linear(512, 1024), nn.GELU(), nn.Linear(1024, 512)).cuda()
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4)
stale = 0
for _ in range(3):
    stager = DefaultStager(StagingOptions())
    model(torch.randn(1024, 512, device="cuda")).square().mean().backward()
    optimizer.step()
    optimizer.zero_grad()
    if sys.argv[1] == "good":
        torch.cuda.synchronize()
    with tempfile.TemporaryDirectory() as folder:
        dcp.async_save(
            {"model": model.state_dict()}, checkpoint_id=folder, async_stager=stager
        ).upload_completion.result()
        weights = {name: value.cpu() for name, value in model.state_dict().items()}
        saved = {name: torch.empty_like(value) for name, value in weights.items()}
        dcp.load({"model": saved}, checkpoint_id=folder)
    stale += sum(int((saved[name] != value).sum()) for name, value in weights.items())
    stager.close()
print("stale weights in the checkpoints:", stale)
print("observed:", "corrupted" if stale else "intact")
distributed.destroy_process_group()
