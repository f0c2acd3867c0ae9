"""After 24,000 operators on the default stream, a side stream's first job saves weights without waiting for them."""
import sys

import torch
from twin import N, STALL

STEPS = 8000


def case(good: bool) -> bool:
    saver = torch.cuda.Stream()
    checkpoint = torch.zeros(N, pin_memory=True)
    weights, data = torch.zeros(N, device="cuda"), torch.ones(N, device="cuda")
    for step in range(STEPS):
        update = (data * 2).sub_(1)
        if step == STEPS - 1:
            torch.cuda._sleep(STALL)
        weights.add_(update)  # EARLIER
    if good:
        saver.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(saver):
        checkpoint.copy_(weights, non_blocking=True)  # LATER
    torch.cuda.synchronize()
    return bool((checkpoint == STEPS).all())


# The loop loads the kernels. A rehearsal, as in twin.main, would put a second stream to work before the warm-up.
print("observed:", "intact" if case(sys.argv[1] == "good") else "corrupted")
