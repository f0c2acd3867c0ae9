"""An upload reads part of a pinned tensor through NumPy, so the pinned pool never hears of it."""
import torch
from twin import N, STALL, main


def case(good: bool) -> bool:
    out = torch.zeros(N - 1, device="cuda")
    staging = torch.empty(N, pin_memory=True).fill_(1)
    source = staging[1:] if good else torch.from_numpy(staging.numpy()[1:])
    torch.cuda._sleep(STALL)
    out.copy_(source, non_blocking=True)  # EARLIER
    del staging, source
    others = [torch.empty(N, pin_memory=True).fill_(7) for _ in range(3)]  # LATER
    torch.cuda.synchronize()
    return bool((out == 1).all() and others[0][0] == 7)


main(case)
