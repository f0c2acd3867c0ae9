"""A worker keeps its last output while it computes the next, and the main thread only waits."""
import threading

import torch
from waste import language_model, main, tokens


@torch.no_grad()
def serve(good: bool) -> None:
    model = language_model()
    for _ in range(4):
        answer = model(tokens(2048))  # WASTED
        answer.argmax(-1).cpu()
        if good:
            del answer


def program(good: bool) -> None:
    worker = threading.Thread(target=serve, args=(good,))
    worker.start()
    worker.join()


main(program)
