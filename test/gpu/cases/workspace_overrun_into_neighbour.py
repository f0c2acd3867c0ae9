"""pytorch/pytorch#197493, NVIDIA/TensorRT-LLM#5698: a workspace is sized for larger tiles than are launched."""
import torch
import triton
import triton.language as tl
from twin import N, main


@triton.jit
def tile_sums(x, workspace, TILE: tl.constexpr):
    tile = tl.program_id(0)
    tl.store(workspace + tile, tl.sum(tl.load(x + tile * TILE + tl.arange(0, TILE))))


def case(good: bool) -> bool:
    x = torch.ones(N, device="cuda")
    workspace = torch.empty(N // (128 if good else 256), device="cuda")
    neighbour = torch.full((N // 256,), 7.0, device="cuda")  # EARLIER
    tile_sums[(N // 128,)](x, workspace, 128)  # LATER
    return bool((neighbour == 7).all())


main(case)
