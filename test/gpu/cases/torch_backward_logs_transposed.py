"""A custom backward logs a temporary on a side stream, then computes its result into the temporary's block."""
from typing import Any

import torch
from twin import STALL, main

side = torch.cuda.Stream()


class LoggedScale(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: torch.Tensor, log: list[torch.Tensor], good: bool) -> torch.Tensor:
        ctx.log, ctx.good = log, good
        return x * 7

    @staticmethod
    def backward(ctx: Any, grad: torch.Tensor) -> tuple[torch.Tensor, None, None]:
        unscaled = grad / 2
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            torch.cuda._sleep(STALL)
            ctx.log.append(unscaled.t().contiguous())  # EARLIER
        if ctx.good:
            unscaled.record_stream(side)
        del unscaled
        return grad * 7, None, None  # LATER


def case(good: bool) -> bool:
    log: list[torch.Tensor] = []
    x = torch.ones(2048, 2048, device="cuda", requires_grad=True)
    upstream = torch.ones_like(x)
    y = LoggedScale.apply(x, log, good)
    (grad,) = torch.autograd.grad(y, x, upstream)
    torch.cuda.synchronize()
    return bool((log[0].cpu() == 0.5).all() and (grad.cpu() == 7).all())


main(case)
