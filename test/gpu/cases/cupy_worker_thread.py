"""A worker thread takes from CuPy's pool an array that another stream has yet to read."""
from concurrent.futures import ThreadPoolExecutor

import cupy as cp
from twin import N, STALL, main

SPIN = "for (long long start = clock64(); clock64() - start < cycles;); done = 1"
done = cp.zeros(1, cp.int8)
stall = cp.ElementwiseKernel("int64 cycles", "int8 done", SPIN, "stall")


def case(good: bool) -> bool:
    owner, side = cp.cuda.Stream(non_blocking=True), cp.cuda.Stream(non_blocking=True)

    def produce() -> cp.ndarray:
        with owner:
            return cp.ones(N, cp.float32)

    def overwrite() -> None:
        with owner:
            cp.full(N, 7, cp.float32)  # LATER

    with ThreadPoolExecutor(1) as worker:
        out, x = worker.submit(produce).result(), worker.submit(produce).result()
        owner.synchronize()
        with side:
            stall(cp.int64(STALL), done)
            cp.multiply(x, 2, out=out)  # EARLIER
        if good:
            side.synchronize()
        del x
        worker.submit(overwrite).result()
    cp.cuda.Device().synchronize()
    return bool((out == 2).all())


main(case)
