"""functools caches a large result for each of its arguments, and none comes twice."""
import functools

import torch
from waste import language_model, main, tokens


@functools.cache
def noise(seed: int) -> torch.Tensor:
    return torch.full((16 << 20,), float(seed), device="cuda")  # WASTED


@torch.no_grad()
def program(good: bool) -> None:
    model = language_model()
    for step in range(5):
        noise(step).sum().item()
        if good:
            noise.cache_clear()
        model(tokens(2048)).argmax(-1).cpu()


main(program)
