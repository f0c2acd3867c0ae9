"""pytorch/FBGEMM#5754: the next layer reads cut-off rows of a torch.empty gradient that were never written."""
import torch
from twin import N, main


def case(good: bool) -> bool:
    packed = torch.ones(N // 2, device="cuda")
    torch.full((N,), float("nan"), device="cuda")
    gradient = (torch.zeros if good else torch.empty)(N, device="cuda")  # EARLIER
    gradient[: N // 2].copy_(packed)
    total = gradient.sum()  # LATER
    return bool(total == N // 2)


main(case)
