"""A scratch buffer is allocated for a code path that is never taken."""
import torch
from waste import language_model, main, tokens


class Decoder:
    def __init__(self, good: bool) -> None:
        self.model = language_model()
        self.beam_scratch = torch.empty(0 if good else 64 << 20, device="cuda")  # WASTED


@torch.no_grad()
def program(good: bool) -> None:
    decoder = Decoder(good)
    for _ in range(4):
        decoder.model(tokens()).argmax(-1).cpu()


main(program)
