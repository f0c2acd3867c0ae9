"""Validation adds up losses that still have their graphs."""
import torch
from waste import language_model, main, tokens


def program(good: bool) -> None:
    model = language_model()
    total = 0.0
    for _ in range(4):
        batch = tokens(1024)
        with torch.set_grad_enabled(not good):
            total += torch.nn.functional.cross_entropy(model(batch), batch)  # WASTED
    print(float(total))


main(program)
