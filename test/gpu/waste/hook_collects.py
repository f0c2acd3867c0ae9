"""A forward hook that was added for debugging still collects every layer's output."""
import torch
from waste import language_model, main, tokens


def watch(model: torch.nn.Module, good: bool) -> None:
    seen = []

    def hook(_module: torch.nn.Module, _inputs: object, output: torch.Tensor) -> None:
        seen.append(output.abs())  # WASTED
        if good:
            seen.clear()

    for layer in model.modules():
        if isinstance(layer, torch.nn.GELU):
            layer.register_forward_hook(hook)


@torch.no_grad()
def program(good: bool) -> None:
    model = language_model()
    watch(model, good)
    for _ in range(4):
        model(tokens(2048)).argmax(-1).cpu()


main(program)
