"""A stream reads the second output of cupy.modf, after waiting on an event that covers only the input."""
import cupy as cp
from twin import N, STALL, main

stall = cp.RawKernel(
    'extern "C" __global__ void stall(long long n) { for (long long t = clock64(); clock64() - t < n;); }', "stall"
)
splitter, indexer = cp.cuda.Stream(non_blocking=True), cp.cuda.Stream(non_blocking=True)


def case(good: bool) -> bool:
    with splitter:
        coordinates = cp.full(N, 3.25, cp.float32)
        fraction, cell, offsets = (cp.zeros(N, cp.float32) for _ in range(3))
        loaded = splitter.record()
        stall((1,), (1,), (cp.int64(STALL),))
        cp.modf(coordinates, fraction, cell)  # EARLIER
        split = splitter.record()
    indexer.wait_event(split if good else loaded)
    with indexer:
        cp.multiply(cell, 4, out=offsets)  # LATER
    cp.cuda.Device().synchronize()
    return bool((offsets.get() == 12).all())


main(case)
