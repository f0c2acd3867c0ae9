"""A side stream reads the output of a collective that it never waited for."""
import torch
import torch.distributed as dist
from twin import N, STALL, main

dist.init_process_group("nccl", store=dist.HashStore(), rank=0, world_size=1)


def case(good: bool) -> bool:
    side = torch.cuda.Stream()
    shard, gathered, out = torch.ones(N, device="cuda"), torch.zeros(N, device="cuda"), torch.zeros(N, device="cuda")
    torch.cuda.synchronize()
    torch.cuda._sleep(STALL)
    work = dist.all_gather_into_tensor(gathered, shard, async_op=True)  # EARLIER
    with torch.cuda.stream(side):
        if good:
            work.wait()
        torch.add(gathered, 1, out=out)  # LATER
    torch.cuda.synchronize()
    return bool((out == 2).all())


main(case)
dist.destroy_process_group()
