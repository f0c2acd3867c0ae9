"""Sampled tokens become a list before their download has run, after the host has used a neighbour in their page."""
import torch
from twin import STALL, main


def case(good: bool) -> bool:
    lengths, tokens = (torch.zeros(16, dtype=torch.int64).pin_memory() for _ in range(2))
    sampled = torch.full((16,), 5, device="cuda")
    torch.cuda._sleep(STALL)
    tokens.copy_(sampled, non_blocking=True)  # EARLIER
    lengths += 1
    if good:
        torch.cuda.current_stream().synchronize()
    chosen = tokens.tolist()  # LATER
    torch.cuda.synchronize()
    return chosen == [5] * 16


main(case)
