"""A model of the user's own keeps its last scores for a plot that nobody draws."""
import torch
from torch import nn
from waste import language_model, main, tokens


class Classifier(nn.Module):
    def __init__(self, good: bool) -> None:
        super().__init__()
        self.body, self.good = language_model(), good

    def forward(self, batch: torch.Tensor) -> torch.Tensor:
        scores = self.body(batch)
        if not self.good:
            self.last_probabilities = scores.detach().softmax(-1)  # WASTED
        return nn.functional.cross_entropy(scores, batch)


def program(good: bool) -> None:
    model = Classifier(good)
    optimizer = torch.optim.SGD(model.parameters(), 0.01)
    for _ in range(4):
        model(tokens(1024)).backward()
        optimizer.step()
        optimizer.zero_grad()


main(program)
