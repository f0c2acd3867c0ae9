"""A wrapper hands its own kernel the addresses of contiguous() temporaries that are gone before the launch."""
import cupy as cp
import numpy as np
import torch
from twin import main

SOURCE = """
template <typename T>
__global__ void difference(T* out, const T* left, const T* right) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = left[i] - right[i];
}
"""
module = cp.RawModule(code=SOURCE, options=("--std=c++17",), name_expressions=["difference<float>"])
difference = module.get_function("difference<float>")


def address_of(tensor: torch.Tensor) -> np.uint64:
    return np.uint64(tensor.contiguous().data_ptr())  # EARLIER


def subtract(left: torch.Tensor, right: torch.Tensor, keeps_copies: bool) -> torch.Tensor:
    out = torch.empty(left.shape, device="cuda")
    if keeps_copies:
        left, right = left.contiguous(), right.contiguous()
    addresses = (address_of(out), address_of(left), address_of(right))
    difference(  # LATER
        (out.numel() // 256,),
        (256,),
        addresses,
    )
    return out


def case(good: bool) -> bool:
    left, right = torch.full((1024, 3072), 5.0, device="cuda"), torch.full((1024, 3072), 2.0, device="cuda")
    return bool((subtract(left.t(), right.t(), keeps_copies=good) == 3).all())


main(case)
