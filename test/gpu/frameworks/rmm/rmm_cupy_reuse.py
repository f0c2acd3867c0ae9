"""CuPy's arrays come from RMM's pool, as beside cuDF. One is recycled while another stream has yet to read it."""
import sys

import cupy as cp
import rmm
from rmm.allocators.cupy import rmm_cupy_allocator

N = 1 << 22
rmm.reinitialize(pool_allocator=True, initial_pool_size=1 << 28)
cp.cuda.set_allocator(rmm_cupy_allocator)
stall = cp.RawKernel(
    'extern "C" __global__ void stall(long long n) { for (long long t = clock64(); clock64() - t < n;); }', "stall"
)


def case(good: bool) -> bool:
    owner, side = cp.cuda.Stream(non_blocking=True), cp.cuda.Stream(non_blocking=True)
    with owner:
        out, x = cp.zeros(N, cp.float32), cp.ones(N, cp.float32)
    side.wait_event(owner.record())
    with side:
        stall((1,), (1,), (cp.int64(400_000_000),))
        cp.multiply(x, 2, out=out)  # EARLIER
    if good:
        owner.wait_event(side.record())
    del x
    with owner:
        cp.full(N, 7, cp.float32)  # LATER
    cp.cuda.Device().synchronize()
    return bool((out == 2).all())


case(True)  # Loading a kernel synchronizes, so load them all first.
print("observed:", "intact" if case(sys.argv[1] == "good") else "corrupted")
