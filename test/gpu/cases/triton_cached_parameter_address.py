"""A Triton optimizer caches a parameter's address, and weight clipping then rebinds the parameter's data."""
import torch
import triton
import triton.language as tl
from twin import N, main


@triton.jit
def descend(address: tl.int64, grad: tl.tensor, BLOCK: tl.constexpr):
    weight = address.to(tl.pointer_type(tl.float32))
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(weight + at, tl.load(weight + at) - 0.25 * tl.load(grad + at))


def case(good: bool) -> bool:
    weight = torch.nn.Parameter(torch.full((N,), 3.0, device="cuda"))
    grad = torch.ones(N, device="cuda")
    address = weight.data_ptr()
    if good:
        weight.data.clamp_(-1, 1)
    else:
        weight.data = weight.data.clamp(-1, 1)  # EARLIER
    descend[(N // 1024,)](address, grad, BLOCK=1024)  # LATER
    return bool((weight.detach().cpu() == 0.75).all())


main(case)
