"""A mask is cached for every length, and no length comes twice."""
import torch
from waste import language_model, main, tokens

MASKS: dict[int, torch.Tensor] = {}


def mask_for(length: int) -> torch.Tensor:
    if length not in MASKS:
        MASKS[length] = torch.ones(length, 8192, device="cuda")  # WASTED
    return MASKS[length]


@torch.no_grad()
def program(good: bool) -> None:
    model = language_model()
    for length in range(2048, 2056):
        mask_for(length).sum().item()
        if good:
            MASKS.clear()
        model(tokens(length)).argmax(-1).cpu()


main(program)
