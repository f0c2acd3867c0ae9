"""sgl-project/sglang#24226, vllm-project/vllm#52360: a cache page is reassigned while its offload is queued."""
import torch
import triton
import triton.language as tl
from twin import STALL, main

PAGE = 4096


@triton.jit
def store_kv(cache, pages, values, PAGE: tl.constexpr):
    lanes = tl.arange(0, PAGE)
    tl.store(cache + tl.load(pages + tl.program_id(0)) * PAGE + lanes, tl.load(values + lanes))


def case(good: bool) -> bool:
    offload = torch.cuda.Stream()
    cache, host = torch.ones(1024, PAGE, device="cuda"), torch.zeros(PAGE).pin_memory()
    pages, values = torch.tensor([5], device="cuda"), torch.full((PAGE,), 7.0, device="cuda")
    offload.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(offload):
        torch.cuda._sleep(STALL)
        host.copy_(cache[5], non_blocking=True)  # EARLIER
    if good:
        offload.synchronize()
    store_kv[(1,)](cache, pages, values, PAGE)  # LATER
    torch.cuda.synchronize()
    return bool((host == 1).all())


main(case)
