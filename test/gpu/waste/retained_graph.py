"""A needless retain_graph keeps one step's activations through the next step's forward pass."""
import torch
from waste import language_model, main, tokens


def program(good: bool) -> None:
    model = language_model()
    optimizer = torch.optim.SGD(model.parameters(), 0.01)
    for _ in range(4):
        batch = tokens(2048)
        hidden = model[:-1](batch)  # WASTED
        loss = hidden.square().mean()
        loss.backward(retain_graph=not good)
        optimizer.step()
        optimizer.zero_grad()


main(program)
