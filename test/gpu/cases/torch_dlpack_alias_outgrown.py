"""A replay buffer grows by resize_, and a DLPack alias taken before that still writes to the old block."""
import torch
from twin import N, main


def case(good: bool) -> bool:
    replay, episode = torch.zeros(N, device="cuda"), torch.ones(1024, device="cuda")
    exported = torch.from_dlpack(replay)
    replay.resize_(2 * N)  # EARLIER
    if good:
        exported = torch.from_dlpack(replay)
    exported[4096:5120].copy_(episode)  # LATER
    return bool((replay[4096:5120].cpu() == 1).all())


main(case)
