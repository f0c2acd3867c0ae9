"""A helper gathers rows on a side stream and returns, which frees its small index array for the caller's labels."""
import cupy as cp
import torch
from twin import STALL, main

ROWS, BATCH = 4096, 256
owner, side = cp.cuda.Stream(non_blocking=True), cp.cuda.Stream(non_blocking=True)


def sample(table: cp.ndarray, good: bool) -> cp.ndarray:
    indices = cp.arange(BATCH, dtype=cp.int64)
    side.wait_event(owner.record())
    with torch.cuda.stream(torch.cuda.ExternalStream(side.ptr)):
        torch.cuda._sleep(STALL)
    with side:
        rows = table.take(indices, axis=0)  # EARLIER
    if good:
        owner.wait_event(side.record())
    return rows


def case(good: bool) -> bool:
    with owner:
        table = cp.arange(ROWS * 64, dtype=cp.float32).reshape(ROWS, 64)
        rows = sample(table, good)
        labels = cp.full(BATCH, 7, cp.int64)  # LATER
    cp.cuda.Device().synchronize()
    return bool((rows.get() == table.get()[:BATCH]).all() and (labels.get() == 7).all())


torch.cuda.init()
main(case)
