"""An error is kept for the final report, and its traceback keeps the frame that raised it."""
import torch
from waste import language_model, main, tokens


def validate(model: torch.nn.Module) -> None:
    scores = model(tokens(2048))  # WASTED
    if scores.max() < 100:
        raise ValueError("the model is not confident")


@torch.no_grad()
def program(good: bool) -> None:
    model, errors = language_model(), []
    try:
        validate(model)
    except ValueError as error:
        errors.append(str(error) if good else error)
    for _ in range(4):
        model(tokens()).argmax(-1).cpu()


main(program)
