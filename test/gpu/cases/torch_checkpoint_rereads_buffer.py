"""A loader refills a conditioning buffer once the forward pass is done, but checkpointing reads it again."""
import torch
from torch import nn
from torch.utils.checkpoint import checkpoint
from twin import STALL, main

LOADER = torch.cuda.Stream()
SHAPE = (1024, 512)


class Conditioned(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("condition", torch.zeros(SHAPE))

    def forward(self, hidden: torch.Tensor) -> torch.Tensor:
        shifted = hidden + self.condition  # EARLIER
        return torch.tanh(shifted)

    def load(self, host: torch.Tensor, after: torch.cuda.Event) -> None:
        with torch.cuda.stream(LOADER):
            after.wait()
            self.condition.copy_(host, non_blocking=True)  # LATER


def case(good: bool) -> bool:
    compute = torch.cuda.current_stream()
    block = Conditioned().cuda()
    upcoming = torch.full(SHAPE, 3.0).pin_memory()
    hidden = torch.zeros(SHAPE, device="cuda", requires_grad=True)
    loss = checkpoint(block, hidden, use_reentrant=False).sum()
    forward_done = compute.record_event()
    torch.cuda._sleep(2 * STALL)
    loss.backward()
    block.load(upcoming, after=compute.record_event() if good else forward_done)
    torch.cuda.synchronize()
    return bool((hidden.grad == 1).all())


main(case)
