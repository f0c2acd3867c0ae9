"""Under the cudaMallocAsync backend, a tensor read on a side stream goes back to the driver too early."""
import os

os.environ["PYTORCH_CUDA_ALLOC_CONF"] = "backend:cudaMallocAsync"
import torch
from twin import N, STALL, main


def case(good: bool) -> bool:
    side = torch.cuda.Stream()
    out = torch.zeros(N, device="cuda")
    x = torch.ones(N, device="cuda")
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        torch.cuda._sleep(STALL)
        torch.mul(x, 2, out=out)  # EARLIER
    if good:
        x.record_stream(side)
    del x  # LATER
    fillers = [torch.full((N,), 7.0, device="cuda") for _ in range(4)]
    torch.cuda.synchronize()
    return bool((out == 2).all() and (fillers[0] == 7).all())


main(case)
