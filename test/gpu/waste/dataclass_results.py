"""Each batch's result carries its scores along, though only its accuracy is read."""
from dataclasses import dataclass

import torch
from waste import language_model, main, tokens


@dataclass(slots=True)
class Result:
    accuracy: float
    scores: torch.Tensor | None


def evaluate(model: torch.nn.Module, good: bool) -> Result:
    batch = tokens(1024)
    scores = model(batch)  # WASTED
    return Result((scores.argmax(-1) == batch).float().mean().item(), None if good else scores)


@torch.no_grad()
def program(good: bool) -> None:
    model = language_model()
    results = []
    for _ in range(6):
        results.append(evaluate(model, good))
    print(sum(result.accuracy for result in results))


main(program)
