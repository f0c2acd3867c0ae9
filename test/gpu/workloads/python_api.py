"""A correct program that records only two of its steps, and allocates from a torch.cuda.MemPool in one of them."""

import memlane
import torch

memlane.stop()
model = torch.nn.Linear(512, 512).cuda()
pool = torch.cuda.MemPool()


@memlane.range("step")
def step():
    with torch.profiler.record_function("forward"):
        loss = model(torch.randn(64, 512, device="cuda")).square().mean()
    loss.backward()


for index in range(5):
    if index in (1, 3):
        memlane.start()
    step()
    if index == 3:
        with memlane.range("own pool"), torch.cuda.use_mem_pool(pool):
            torch.ones(1 << 20, device="cuda")
    print(index, "recording" if memlane.is_recording() else "paused")
    memlane.stop()
