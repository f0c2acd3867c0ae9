"""The first position of each sequence is kept, and as a strided view it keeps them all."""
import torch
from waste import language_model, main, tokens


@torch.no_grad()
def program(good: bool) -> None:
    model, firsts = language_model(), {}
    for index in range(6):
        firsts[index] = model(tokens(1024).view(4, 256))[:, 0]  # WASTED
        if good:
            firsts[index] = firsts[index].clone()
    torch.cat(list(firsts.values())).cpu()


main(program)
