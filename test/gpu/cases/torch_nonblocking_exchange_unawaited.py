"""NCCL launches from a thread of its own, and a side stream reads what it receives without waiting."""
import os

import torch
import torch.distributed as dist
from twin import N, STALL, main

os.environ["TORCH_NCCL_USE_COMM_NONBLOCKING"] = "1"
dist.init_process_group("nccl", store=dist.HashStore(), rank=0, world_size=1)


def case(good: bool) -> bool:
    side = torch.cuda.Stream()
    sent, received, out = torch.ones(N, device="cuda"), torch.zeros(N, device="cuda"), torch.zeros(N, device="cuda")
    torch.cuda.synchronize()
    torch.cuda._sleep(STALL)
    work = dist.all_to_all([received], [sent], async_op=True)  # EARLIER
    with torch.cuda.stream(side):
        if good:
            work.wait()
        torch.add(received, 1, out=out)  # LATER
    torch.cuda.synchronize()
    return bool((out == 2).all())


main(case)
dist.destroy_process_group()
