"""A Triton kernel reads a pinned batch in place, so the host allocator records no event and refills the block."""
import torch
import triton
import triton.language as tl
from twin import N, STALL, main


@triton.jit
def normalize(pixels: tl.tensor, out: tl.tensor, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + at, tl.load(pixels + at).to(tl.float32) * 0.5)


def case(good: bool) -> bool:
    first, second = (torch.full((N,), value, dtype=torch.uint8) for value in (2, 14))
    out = torch.zeros(N, device="cuda")
    batch = first.pin_memory()
    torch.cuda._sleep(STALL)
    normalize[(N // 1024,)](batch, out, BLOCK=1024)  # EARLIER
    if good:
        torch.cuda.current_stream().synchronize()
    del batch
    batch = second.pin_memory()  # LATER
    torch.cuda.synchronize()
    return bool((out.cpu() == 1).all() and (batch == 14).all())


main(case)
