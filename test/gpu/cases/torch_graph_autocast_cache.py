"""A graph captures autocast's cached copy of a weight, which is freed when the autocast block ends."""
import torch
from twin import main

WIDTH = 3072
side = torch.cuda.Stream()


def case(good: bool) -> bool:
    torch.cuda.empty_cache()
    with torch.cuda.stream(side):
        layer = torch.nn.Linear(WIDTH, WIDTH, bias=False, device="cuda")
        torch.nn.init.ones_(layer.weight)
        x = torch.ones(8, WIDTH, device="cuda")
        graph = torch.cuda.CUDAGraph()
        with torch.autocast("cuda", torch.bfloat16, cache_enabled=not good):
            layer(x)
            with torch.cuda.graph(graph, stream=side):
                out = layer(x).detach()  # EARLIER
        bias = torch.full((WIDTH, WIDTH), 7.0, dtype=torch.bfloat16, device="cuda")
        graph.replay()  # LATER
    torch.cuda.synchronize()
    return bool((out.cpu() == WIDTH).all() and (bias.cpu() == 7).all())


main(case)
