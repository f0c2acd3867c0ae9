"""Pretrained embeddings are loaded into a class attribute, and copied from there once."""
import torch
from waste import VOCABULARY, WIDTH, language_model, main, tokens


class Pretrained:
    table: torch.Tensor | None = None

    @classmethod
    def load(cls) -> torch.Tensor:
        cls.table = torch.randn(VOCABULARY, WIDTH, device="cuda")  # WASTED
        return cls.table


@torch.no_grad()
def program(good: bool) -> None:
    model = language_model()
    model[0].weight.copy_(Pretrained.load())
    if good:
        Pretrained.table = None
    for _ in range(4):
        model(tokens()).argmax(-1).cpu()


main(program)
