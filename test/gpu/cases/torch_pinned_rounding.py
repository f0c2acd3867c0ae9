"""A pinned buffer just over a power of two locks almost twice its size. Nothing is corrupted."""
import torch
from twin import main


def case(good: bool) -> bool:
    staging = torch.ones((64 << 20) + (0 if good else 1), dtype=torch.uint8, pin_memory=True)  # EARLIER LATER
    return bool(staging.cuda().all())


main(case)
