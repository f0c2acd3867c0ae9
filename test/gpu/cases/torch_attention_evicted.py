"""A request's cached values are evicted while attention on the decoding stream has yet to read them."""
import torch
from torch.nn import functional
from twin import STALL, main

CACHE_SHAPE = (4, 16, 2048, 64)
decoding = torch.cuda.Stream()


def case(good: bool) -> bool:
    query = torch.zeros(4, 16, 128, 64, device="cuda", dtype=torch.half)
    keys = torch.zeros(CACHE_SHAPE, device="cuda", dtype=torch.half)
    cache = {"first": torch.full(CACHE_SHAPE, 1.0, device="cuda", dtype=torch.half)}
    decoding.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(decoding):
        torch.cuda._sleep(STALL)
        attended = functional.scaled_dot_product_attention(query, keys, cache["first"])  # EARLIER
        finished = decoding.record_event()
    if good:
        torch.cuda.current_stream().wait_event(finished)
    del cache["first"]
    cache["second"] = torch.full(CACHE_SHAPE, 7.0, device="cuda", dtype=torch.half)  # LATER
    torch.cuda.synchronize()
    return bool(((attended.cpu().float() - 1).abs() < 0.01).all())


main(case)
