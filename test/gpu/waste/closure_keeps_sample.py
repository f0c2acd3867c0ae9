"""A callback needs only the size of a sample, and captures the sample."""
from collections.abc import Callable

import torch
from waste import language_model, main, tokens


def make_logger(model: torch.nn.Module, good: bool) -> Callable[[], int]:
    sample = model(tokens(2048))  # WASTED
    if good:
        rows = len(sample)
        return lambda: rows
    return lambda: len(sample)


@torch.no_grad()
def program(good: bool) -> None:
    model = language_model()
    logger = make_logger(model, good)
    for _ in range(4):
        model(tokens()).argmax(-1).cpu()
        logger()


main(program)
