"""A model of the user's own is evaluated with gradients, over several lines."""
import torch
from torch import nn
from waste import WIDTH, main


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm, self.up, self.down = nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 4 * WIDTH), nn.Linear(4 * WIDTH, WIDTH)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x + self.down(self.up(self.norm(x)).relu_())


def program(good: bool) -> None:
    encoder, decoder = (nn.Sequential(*(Block() for _ in range(6))).cuda() for _ in range(2))
    torch.set_grad_enabled(not good)
    for _ in range(4):
        code = encoder(torch.randn(2048, WIDTH, device="cuda"))  # WASTED
        error = decoder(code).square().mean()
        error.item()
        del code, error


main(program)
