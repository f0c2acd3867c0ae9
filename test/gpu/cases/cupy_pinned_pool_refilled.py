"""An upload helper's staging array returns to CuPy's pinned pool with its copy still queued."""
import cupy as cp
import cupyx
import numpy as np
from twin import N, STALL, main

stall = cp.RawKernel(
    'extern "C" __global__ void stall(long long n) { for (long long t = clock64(); clock64() - t < n;); }', "stall"
)
UPLOAD = cp.cuda.Stream(non_blocking=True)


def upload_ones(target: cp.ndarray, waits: bool) -> None:
    staging = cupyx.empty_pinned(target.shape, target.dtype)
    staging.fill(1)
    target.data.copy_from_host_async(staging.ctypes.data, staging.nbytes, UPLOAD)  # EARLIER
    if waits:
        UPLOAD.synchronize()


def case(good: bool) -> bool:
    with UPLOAD:
        weights = cp.zeros(N, cp.float32)
        stall((1,), (1,), (np.int64(STALL),))
        upload_ones(weights, waits=good)
    histogram = cupyx.zeros_pinned((N,), np.float32)  # LATER
    cp.cuda.Device().synchronize()
    return bool((weights == 1).all()) and not histogram.any()


main(case)
