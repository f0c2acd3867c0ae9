"""pytorch/pytorch#188823 (a review): a TMA descriptor keeps only the address of an aligned copy, which is freed."""
from types import SimpleNamespace

import torch
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor
from twin import main

ROWS, COLUMNS = 16384, 64


@triton.jit
def load_tile(descriptor, out):
    tile = descriptor.load([0, 0])
    tl.store(out + tl.arange(0, 64)[:, None] * 64 + tl.arange(0, 64)[None, :], tile)


def describe(tensor: torch.Tensor) -> TensorDescriptor:
    layout = {"shape": tuple(tensor.shape), "typestr": "<f4", "data": (tensor.data_ptr(), False), "version": 2}
    unowned = torch.as_tensor(SimpleNamespace(__cuda_array_interface__=layout), device="cuda")  # As a tensor map is.
    return TensorDescriptor.from_tensor(unowned, [64, 64])


def case(good: bool) -> bool:
    misaligned = torch.ones(ROWS * COLUMNS + 1, device="cuda")[1:].view(ROWS, COLUMNS)
    out = torch.zeros(64, 64, device="cuda")
    aligned = misaligned.clone()  # EARLIER
    descriptor = describe(aligned)
    if not good:
        del aligned
    torch.full((ROWS, COLUMNS), 7.0, device="cuda")
    load_tile[(1,)](descriptor, out)  # LATER
    return bool((out == 1).all())


main(case)
