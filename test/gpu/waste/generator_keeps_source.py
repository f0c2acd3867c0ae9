"""A suspended generator keeps the array from which it has already made all its batches."""
from collections.abc import Iterator

import torch
from waste import VOCABULARY, language_model, main


def batches(good: bool) -> Iterator[torch.Tensor]:
    weights = torch.rand(16384, 4096, device="cuda")  # WASTED
    chosen = weights.argmax(-1) % VOCABULARY
    if good:
        del weights
    yield from chosen.split(4096)


@torch.no_grad()
def program(good: bool) -> None:
    model, loader = language_model(), batches(good)
    for batch in loader:
        model(batch).argmax(-1).cpu()


main(program)
