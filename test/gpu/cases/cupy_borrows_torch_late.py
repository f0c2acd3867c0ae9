"""After a long one-stream warm-up, PyTorch recycles a tensor that CuPy took through DLPack and has yet to read."""
import cupy as cp
import torch
from twin import N, STALL, main

metrics = cp.cuda.Stream(non_blocking=True)
metrics_in_torch = torch.cuda.ExternalStream(metrics.ptr)


def case(good: bool) -> bool:
    state = torch.zeros(1024, device="cuda")
    for _ in range(11_000):
        state = state * 0.5 + 1
    logits = torch.full((N,), 3.0, device="cuda")
    with metrics:
        borrowed = cp.from_dlpack(logits)  # The protocol makes `metrics` wait for PyTorch's stream.
        with torch.cuda.stream(metrics_in_torch):
            torch.cuda._sleep(STALL)
        squares = cp.square(borrowed)  # EARLIER
    if good:
        logits.record_stream(metrics_in_torch)
    del borrowed, logits
    following = torch.full((N,), 7.0, device="cuda")  # LATER
    torch.cuda.synchronize()
    with metrics:
        return bool((squares.get() == 9).all()) and bool((following == 7).all())


main(case)
