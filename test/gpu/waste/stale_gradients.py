"""Gradients are cleared only at the start of the next step, so they sit through validation."""
import torch
from waste import language_model, main, tokens


def program(good: bool) -> None:
    model = language_model()
    optimizer = torch.optim.SGD(model.parameters(), 0.01)
    for _ in range(4):
        optimizer.zero_grad()
        batch = tokens(512)
        torch.nn.functional.cross_entropy(model(batch), batch).backward()  # WASTED
        optimizer.step()
        if good:
            optimizer.zero_grad()
        with torch.no_grad():
            model(tokens()).argmax(-1).cpu()


main(program)
