"""Each step waits for the whole GPU, only to hand a result from one stream to another. Nothing is corrupted."""
import torch
from twin import N, main


def case(good: bool) -> bool:
    side, current = torch.cuda.Stream(), torch.cuda.current_stream()
    source = torch.ones(16 * N, device="cuda")
    doubled, total = torch.empty_like(source), torch.zeros_like(source)
    for _ in range(200):
        side.wait_stream(current)
        with torch.cuda.stream(side):
            torch.mul(source, 2, out=doubled)  # EARLIER
        if good:
            current.wait_stream(side)
        else:
            torch.cuda.synchronize()  # LATER
        total += doubled
    return bool((total == 400).all())


main(case)
