"""pytorch/pytorch#193402: two graphs hold one cuBLAS workspace, and destroying the second releases it."""
import torch
from twin import main


def case(good: bool) -> bool:
    stream = torch.cuda.Stream()
    with torch.cuda.stream(stream):
        a = torch.ones(64, 1 << 17, device="cuda")  # A long inner dimension makes cuBLAS split it in its workspace.
        b = torch.ones(1 << 17, 64, device="cuda")
        a @ b
    torch.cuda.synchronize()
    first, second = torch.cuda.CUDAGraph(), torch.cuda.CUDAGraph()
    with torch.cuda.graph(first, stream=stream):
        product = a @ b  # EARLIER
    with torch.cuda.graph(second, stream=stream):
        _other = a @ b
    before = torch.cuda.memory_allocated()
    if not good:
        del second
        torch._C._cuda_clearCublasWorkspaces()  # What the reported release's destructor does; that of 2.11 does not.
    print("destroying released", before - torch.cuda.memory_allocated(), "bytes")
    with torch.cuda.stream(stream):
        bystander = torch.full((8 << 20,), 7.0, device="cuda")
        first.replay()  # LATER
    torch.cuda.synchronize()
    return bool((bystander == 7).all() and (product == 1 << 17).all())


main(case)
