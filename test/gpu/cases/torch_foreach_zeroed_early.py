"""Gradients are zeroed in place on the main stream while a foreach optimizer on a side stream has yet to apply them."""
import torch
from twin import N, STALL, main

side = torch.cuda.Stream()


def case(good: bool) -> bool:
    parameters = [torch.zeros(N // 16, device="cuda", requires_grad=True) for _ in range(6)]
    optimizer = torch.optim.SGD(parameters, lr=1.0, foreach=True)
    sum((parameter * (parameter + 1)).sum() for parameter in parameters).backward()  # Every gradient is 1.
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        torch.cuda._sleep(STALL)
        optimizer.step()  # EARLIER
    if good:
        torch.cuda.current_stream().wait_stream(side)
    optimizer.zero_grad(set_to_none=False)  # LATER
    torch.cuda.synchronize()
    return all(bool((parameter == -1).all()) for parameter in parameters)


main(case)
