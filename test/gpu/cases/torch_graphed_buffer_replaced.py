"""A module under make_graphed_callables has a buffer assigned anew, so its graph reads the block of the old one."""
import gc

import torch
from torch import nn
from twin import N, main


class Positions(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.gain = nn.Parameter(torch.ones(N, device="cuda"))
        self.register_buffer("table", torch.ones(N, device="cuda"))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x * self.gain + self.table  # EARLIER


def case(good: bool) -> bool:
    gc.collect()  # An earlier graph must not be collected in the middle of a capture.
    x = torch.ones(N, device="cuda")
    module = torch.cuda.make_graphed_callables(Positions(), (x,))
    rescaled = torch.full((N,), 2.0, device="cuda")
    if good:
        module.table.copy_(rescaled)
    else:
        module.table = rescaled
    labels = torch.full((N,), 7.0, device="cuda")
    result = module(x)  # LATER
    return bool((result == 3).all() and (labels == 7).all())


main(case)
