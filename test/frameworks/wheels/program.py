"""Does, on a real wheel of PyTorch over the mock driver, each thing that the agent has a hook for."""

import contextlib
import json

import torch

MIB = 1 << 20


def empty(size, **options):
    return torch.empty(size, dtype=torch.uint8, **options)


def use_every_hook():
    side = torch.cuda.Stream()
    first = empty(1001, device="cuda")
    first.record_stream(side)
    with torch.profiler.record_function("step"):
        first.fill_(1)
    with contextlib.suppress(torch.OutOfMemoryError):
        empty(4096 * MIB, device="cuda")

    with torch.cuda.graph(torch.cuda.CUDAGraph()):
        captured = empty(1002, device="cuda").fill_(2)
    pinned = empty(1003, pin_memory=True)

    if torch.__version__ >= "2.8":
        pool = torch.cuda.MemPool()
        with torch.cuda.use_mem_pool(pool):
            empty(1004, device="cuda")

    (torch.ones(4, requires_grad=True) * 2).sum().backward()
    torch.ones(1).add_(torch.ones(1)).item()
    del first, captured, pinned


def reuses_larger_block():
    """That shows whether the second settings have left the first's rounding in force."""
    torch.cuda.memory._set_allocator_settings("max_split_size_mb:100,max_non_split_rounding_mb:80")
    torch.cuda.memory._set_allocator_settings("max_split_size_mb:100")
    first = empty(200 * MIB, device="cuda").data_ptr()
    return empty(150 * MIB, device="cuda").data_ptr() == first


use_every_hook()
split_at_start = torch.cuda.memory._snapshot()["allocator_settings"]["max_split_size"]
torch.cuda.set_per_process_memory_fraction(0.5, 1)
empty(1005, device="cuda:1")
print(json.dumps({"splitAtStart": split_at_start, "reusesLargerBlock": reuses_larger_block()}))
