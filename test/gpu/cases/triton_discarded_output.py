"""A Triton kernel on a side stream writes a second output, which its caller discards, over the block's next tenant."""
import torch
import triton
import triton.language as tl
from twin import N, STALL, main

side = torch.cuda.Stream()


@triton.jit
def relu_with_mask(source: tl.tensor, result: tl.tensor, mask: tl.tensor, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    values = tl.load(source + offsets)
    tl.store(result + offsets, tl.maximum(values, 0.0))
    tl.store(mask + offsets, tl.where(values > 0, 1.0, 0.0))


def start_relu(x: torch.Tensor, good: bool) -> torch.Tensor:
    result, mask = torch.empty_like(x), torch.empty_like(x)
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        torch.cuda._sleep(STALL)
        relu_with_mask[(N // 1024,)](x, result, mask, BLOCK=1024)  # EARLIER
    if good:
        mask.record_stream(side)
    return result


def case(good: bool) -> bool:
    x = torch.full((N,), 3.0, device="cuda")
    result = start_relu(x, good)
    bias = torch.full((N,), 7.0, device="cuda")  # LATER
    torch.cuda.current_stream().wait_stream(side)
    return bool((result == 3).all() and (bias == 7).all())


main(case)
