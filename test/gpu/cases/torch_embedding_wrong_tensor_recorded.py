"""A side-stream lookup protects its long-lived table with record_stream, and not its 64 bytes of token numbers."""
import torch
import torch.nn.functional as F
from twin import STALL, main

SIDE = torch.cuda.Stream()


def look_up(table: torch.Tensor, good: bool) -> torch.Tensor:
    tokens = torch.arange(8, device="cuda")
    SIDE.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(SIDE):
        torch.cuda._sleep(STALL)
        vectors = F.embedding(tokens, table)  # EARLIER
    (tokens if good else table).record_stream(SIDE)
    return vectors


def case(good: bool) -> bool:
    table = torch.randn(4096, 256, device="cuda")
    vectors = look_up(table, good)
    labels = torch.randint(100, 4096, (8,), device="cuda")  # LATER
    torch.cuda.synchronize()
    return torch.equal(vectors, table[:8]) and bool((labels >= 100).all())


main(case)
