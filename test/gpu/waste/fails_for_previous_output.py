"""Under a limit, the last batch's output leaves no room for the next."""
import torch
from waste import language_model, limit, main, tokens


@torch.no_grad()
def program(good: bool) -> None:
    limit(1200 << 20)
    model = language_model()
    for _ in range(4):
        scores = model(tokens())  # WASTED
        scores.argmax(-1).cpu()
        if good:
            del scores


main(program)
