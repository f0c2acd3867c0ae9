"""A backward hook runs fused AdamW on a side stream and drops the gradient, whose block the main stream refills."""
import gc

import torch
from twin import STALL, main

UPDATE = torch.cuda.Stream()


def case(good: bool) -> bool:
    gc.collect()
    weight = torch.nn.Parameter(torch.zeros(2048, 3072, device="cuda"))
    inputs = torch.ones(8, 2048, device="cuda")
    optimizer = torch.optim.AdamW([weight], betas=(0.5, 0.999), fused=True)

    def step_in_backward(parameter: torch.Tensor) -> None:
        UPDATE.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(UPDATE):
            torch.cuda._sleep(2 * STALL)
            optimizer.step()  # EARLIER
        if good:
            parameter.grad.record_stream(UPDATE)
        parameter.grad = None

    hook = weight.register_post_accumulate_grad_hook(step_in_backward)
    (inputs @ weight).sum().backward()
    noise = torch.rand(2048, 3072, device="cuda")  # LATER
    torch.cuda.synchronize()
    hook.remove()
    return bool(((optimizer.state[weight]["exp_avg"] - 4).abs() < 1e-3).all() and (noise <= 1).all())


main(case)
