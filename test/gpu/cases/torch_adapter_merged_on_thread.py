"""Joining the thread that merges an adapter is taken for the merge being done; a FLOP-counted matmul runs first."""
import threading

import torch
from torch.utils.flop_counter import FlopCounterMode
from twin import STALL, main

WIDTH, RANK = 1024, 16
merging = torch.cuda.Stream()


def merge(weight: torch.Tensor, up: torch.Tensor, down: torch.Tensor) -> None:
    with torch.cuda.stream(merging):
        torch.cuda._sleep(2 * STALL)
        weight.addmm_(up, down)  # EARLIER


def case(good: bool) -> bool:
    weight, x = torch.zeros(WIDTH, WIDTH, device="cuda"), torch.ones(4, 32, WIDTH, device="cuda")
    up, down = torch.ones(WIDTH, RANK, device="cuda"), torch.ones(RANK, WIDTH, device="cuda")
    merging.wait_stream(torch.cuda.current_stream())
    worker = threading.Thread(target=merge, args=(weight, up, down))
    worker.start()
    worker.join()
    if good:
        torch.cuda.current_stream().wait_stream(merging)
    with FlopCounterMode(display=False):
        out = torch.matmul(x, weight.t())  # LATER
    torch.cuda.synchronize()
    return bool((out.cpu() == WIDTH * RANK).all())


main(case)
