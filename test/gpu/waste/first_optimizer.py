"""The optimizer of a warm-up phase keeps its state through the second phase."""
import torch
from waste import language_model, main, tokens


def train(model: torch.nn.Module, optimizer: torch.optim.Optimizer, length: int) -> None:
    for _ in range(3):
        batch = tokens(length)
        torch.nn.functional.cross_entropy(model(batch), batch).backward()
        optimizer.step()  # WASTED
        optimizer.zero_grad()


def program(good: bool) -> None:
    model = language_model(2)
    warm_up = torch.optim.AdamW(model.parameters(), fused=True)
    train(model, warm_up, 256)
    if good:
        del warm_up
    train(model, torch.optim.SGD(model.parameters(), 0.01), 2048)


main(program)
