"""The variable of a loop that has ended still holds its last value."""
from collections.abc import Iterator

import torch
from waste import language_model, main, tokens


def shards() -> Iterator[torch.Tensor]:
    for _ in range(3):
        yield torch.randn(32 << 20, device="cuda")


@torch.no_grad()
def program(good: bool) -> None:
    for shard in shards():  # WASTED
        shard.mean().item()
    if good:
        del shard
    model = language_model()
    for _ in range(4):
        model(tokens()).argmax(-1).cpu()


main(program)
