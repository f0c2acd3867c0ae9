"""A custom backward multiplies on a side stream; autograd frees the incoming gradient and a hook gets its block."""
from typing import Any

import torch
from twin import STALL, main

WIDTH = 2048
side = torch.cuda.Stream()
weight = torch.ones(WIDTH, WIDTH, device="cuda")
weight_gradient = torch.zeros(WIDTH, WIDTH, device="cuda")


class OverlappedLinear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: torch.Tensor, good: bool) -> torch.Tensor:
        ctx.save_for_backward(x)
        ctx.good = good
        return x @ weight.t()

    @staticmethod
    def backward(ctx: Any, gradient: torch.Tensor) -> tuple[torch.Tensor, None]:
        (x,) = ctx.saved_tensors
        input_gradient = gradient @ weight
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            torch.cuda._sleep(STALL)
            torch.mm(gradient.t(), x, out=weight_gradient)  # EARLIER
        if ctx.good:
            gradient.record_stream(side)
        return input_gradient, None


def clip(gradient: torch.Tensor) -> torch.Tensor:
    return gradient.clamp(-1, 1)  # LATER


def case(good: bool) -> bool:
    x = torch.ones(WIDTH, WIDTH, device="cuda", requires_grad=True)
    x.register_hook(clip)
    loss = (OverlappedLinear.apply(x, good) * 3).sum()
    loss.backward()
    torch.cuda.current_stream().wait_stream(side)
    return bool((weight_gradient.cpu() == 3 * WIDTH).all())


main(case)
