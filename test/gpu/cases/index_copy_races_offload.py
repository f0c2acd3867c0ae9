"""PyTorch's own index_copy_ stores into a cache page whose offload is still queued."""
import torch
from twin import STALL, main

PAGE = 4096


def case(good: bool) -> bool:
    offload = torch.cuda.Stream()
    cache, host = torch.ones(64, PAGE, device="cuda"), torch.zeros(PAGE).pin_memory()
    pages, values = torch.tensor([9, 6 if good else 5], device="cuda"), torch.full((2, PAGE), 7.0, device="cuda")
    offload.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(offload):
        torch.cuda._sleep(STALL)
        host.copy_(cache[5], non_blocking=True)  # EARLIER
    cache.index_copy_(0, pages, values)  # LATER
    torch.cuda.synchronize()
    return bool((host == 1).all())


main(case)
