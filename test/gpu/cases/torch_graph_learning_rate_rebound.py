"""A schedule assigns a new learning-rate tensor, so the captured Adam step reads the freed one."""
import torch
from twin import main

side = torch.cuda.Stream()


def case(good: bool) -> bool:
    with torch.cuda.stream(side):
        weight = torch.nn.Parameter(torch.zeros(1024, 1024, device="cuda"))
        weight.grad = torch.ones_like(weight)
        optimizer = torch.optim.Adam([weight], fused=True, capturable=True)
        (group,) = optimizer.param_groups
        group["lr"] = torch.full((), 0.5, device="cuda")
        optimizer.step()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, stream=side):
            optimizer.step()  # EARLIER
        if good:
            group["lr"].fill_(0.25)
        else:
            group["lr"] = torch.full((), 0.25, device="cuda")
        losses = [torch.full((), 7.0, device="cuda") for _ in range(8)]
        graph.replay()  # LATER
    torch.cuda.synchronize()
    return bool(((weight.detach().cpu() + 0.75).abs() < 1e-3).all()) and all(loss.item() == 7 for loss in losses)


main(case)
