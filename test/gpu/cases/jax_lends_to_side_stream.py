"""XLA's pool recycles an array that CuPy took through DLPack and has yet to read on a stream of its own."""
import os

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
import cupy as cp
import jax
import jax.numpy as jnp
from twin import STALL, N, main

stall = cp.RawKernel(
    'extern "C" __global__ void stall(long long n) { for (long long t = clock64(); clock64() - t < n;); }', "stall"
)
filled = jax.jit(lambda value: jnp.full(N, value))
metrics = cp.cuda.Stream(non_blocking=True)


def case(good: bool) -> bool:
    logits = filled(3.0).block_until_ready()
    with metrics:
        borrowed = cp.from_dlpack(logits)
        stall((1,), (1,), (cp.int64(STALL),))
        squares = cp.square(borrowed)  # EARLIER
    if good:
        metrics.synchronize()
    del borrowed, logits
    following = filled(7.0)  # LATER
    following.block_until_ready()
    with metrics:
        return bool((squares.get() == 9).all())


main(case)
