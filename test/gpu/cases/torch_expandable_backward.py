"""With expandable segments, a side stream's backward pass outlives the activation that it saved."""
import os

os.environ["PYTORCH_CUDA_ALLOC_CONF"] = "expandable_segments:True"
import torch
from twin import N, STALL, main


def case(good: bool) -> bool:
    side = torch.cuda.Stream()
    with torch.cuda.stream(side):
        weight = torch.ones(N, device="cuda", requires_grad=True)
        seed = torch.ones(N, device="cuda")
    x = torch.full((N,), 3.0, device="cuda")
    torch.cuda.synchronize()
    with torch.cuda.stream(side):
        product = weight * x  # EARLIER (its backward pass)
        side.synchronize()
        torch.cuda._sleep(STALL)
        product.backward(seed)
    if good:
        x.record_stream(side)
    del x
    torch.full((N,), 7.0, device="cuda")  # LATER
    torch.cuda.synchronize()
    return bool((weight.grad == 3).all())


main(case)
