"""A failed batch is retried inside the handler, where the error still holds what the first try made."""
import torch
from waste import language_model, main, tokens


def predict(model: torch.nn.Module, length: int) -> torch.Tensor:
    scores = model(tokens(length))  # WASTED
    if length > 2048:
        raise RuntimeError("too long")
    return scores.softmax(-1).argmax(-1).cpu()


@torch.no_grad()
def program(good: bool) -> None:
    model = language_model()
    try:
        predict(model, 3072)
    except RuntimeError:
        if not good:
            predict(model, 2048)
    if good:
        predict(model, 2048)


main(program)
