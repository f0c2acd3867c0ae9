"""A graph's kernel picks its cache page from an index, and stores into one whose offload is still queued."""
import torch
import triton
import triton.language as tl
from twin import STALL, main

PAGE = 4096


@triton.jit
def store_page(cache, pages, value, PAGE: tl.constexpr):
    tl.store(cache + tl.load(pages) * PAGE + tl.arange(0, PAGE), tl.full((PAGE,), value, tl.float32))


def case(good: bool) -> bool:
    offload, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    cache, host = torch.ones(64, PAGE, device="cuda"), torch.zeros(PAGE).pin_memory()
    first, second = torch.tensor([1], device="cuda"), torch.tensor([2], device="cuda")
    store_page[(1,)](cache, first, 7.0, PAGE)
    with torch.cuda.graph(graph):
        store_page[(1,)](cache, first, 7.0, PAGE)
        store_page[(1,)](cache, second, 7.0, PAGE)
    graph.replay()
    second.fill_(6 if good else 5)
    offload.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(offload):
        torch.cuda._sleep(STALL)
        host.copy_(cache[5], non_blocking=True)  # EARLIER
    graph.replay()  # LATER
    torch.cuda.synchronize()
    return bool((host == 1).all())


main(case)
