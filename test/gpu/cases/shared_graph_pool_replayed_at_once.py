"""Two graphs that share a pool are replayed at once, so each overwrites the other's temporaries."""
import torch
from twin import N, STALL, main


def case(good: bool) -> bool:
    x, pool = torch.ones(4 * N, device="cuda"), torch.cuda.graph_pool_handle()
    outputs, graphs = [x + 1, x + 1], [torch.cuda.CUDAGraph(), torch.cuda.CUDAGraph()]
    for graph, output, step in zip(graphs, outputs, (1, 100), strict=True):
        with torch.cuda.graph(graph, pool=pool):
            value = x
            for _ in range(20):
                value = value + step
            output.copy_(value)
            del value
    torch.cuda.synchronize()
    first, second = torch.cuda.Stream(), torch.cuda.Stream()
    with torch.cuda.stream(first):
        torch.cuda._sleep(STALL // 8)
        second.wait_stream(first)
        graphs[0].replay()  # EARLIER
    if good:
        second.wait_stream(first)
    with torch.cuda.stream(second):
        graphs[1].replay()  # LATER
    torch.cuda.synchronize()
    return bool((outputs[0] == 21).all() and (outputs[1] == 2001).all())


main(case)
