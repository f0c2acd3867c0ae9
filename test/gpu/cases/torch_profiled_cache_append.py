"""Under torch.profiler, an einsum scores a key cache before another stream has appended the new keys."""
import torch
from torch.profiler import ProfilerActivity, profile, record_function
from twin import STALL, main

HEADS, LENGTH, NEW, WIDTH = 8, 1024, 128, 64
appender = torch.cuda.Stream()


def case(good: bool) -> bool:
    cache = torch.zeros(HEADS, LENGTH, WIDTH, device="cuda")
    keys, query = torch.ones(HEADS, NEW, WIDTH, device="cuda"), torch.ones(HEADS, 4, WIDTH, device="cuda")
    positions = torch.arange(NEW, device="cuda")
    with profile(activities=[ProfilerActivity.CPU], record_shapes=True):
        appender.wait_stream(torch.cuda.current_stream())
        with record_function("append"), torch.cuda.stream(appender):
            torch.cuda._sleep(STALL)
            torch.ops.aten.index_copy_.default(cache, 1, positions, keys)  # EARLIER
        if good:
            torch.cuda.current_stream().wait_stream(appender)
        with record_function("score"):
            scores = torch.einsum("hqd,hkd->hqk", query, cache)  # LATER
        torch.cuda.synchronize()
    return bool((scores.cpu()[..., :NEW] == WIDTH).all())


main(case)
