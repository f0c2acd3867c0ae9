"""Thin column views of a 2.25 GiB tensor are joined on one stream, but record_stream names another."""
import torch
from twin import STALL, main

GATHER, LOGGING = torch.cuda.Stream(), torch.cuda.Stream()
SHAPE = (36864, 16384)


def edges_of(history: torch.Tensor) -> torch.Tensor:
    return torch.cat(  # EARLIER
        [history[:, 8:24], history[:, -16:]],
        dim=1,
    )


def case(good: bool) -> bool:
    increments = torch.ones(SHAPE, device="cuda")
    history = torch.full(SHAPE, -1.0, device="cuda")
    GATHER.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(GATHER):
        torch.cuda._sleep(2 * STALL)
        edges = edges_of(history)
    history.record_stream(GATHER if good else LOGGING)
    del history
    LOGGING.synchronize()
    totals = increments.cumsum(dim=1)  # LATER
    torch.cuda.synchronize()
    return bool((edges == -1).all() and (totals[:, -1] == SHAPE[1]).all())


main(case)
