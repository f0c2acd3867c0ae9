"""An FFI handler writes its result on a stream of its own, and does not make XLA's stream wait for that."""
import os

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
import cupy as cp
import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental.buffer_callback import Buffer, ExecutionContext, buffer_callback
from twin import STALL, N, main

stall = cp.RawKernel(
    'extern "C" __global__ void stall(long long n) { for (long long t = clock64(); clock64() - t < n;); }', "stall"
)
own = cp.cuda.Stream(non_blocking=True)


def case(good: bool) -> bool:
    def square(context: ExecutionContext, result: Buffer, x: Buffer) -> None:
        of_xla = cp.cuda.ExternalStream(context.stream)
        own.wait_event(of_xla.record())
        with own:
            stall((1,), (1,), (cp.int64(STALL),))
            cp.square(cp.asarray(x), out=cp.asarray(result))  # EARLIER
        if good:
            of_xla.wait_event(own.record())

    x = jnp.full(N, 3.0 if good else 5.0)
    squares = buffer_callback(square, jax.ShapeDtypeStruct(x.shape, x.dtype))(x)
    halves = squares / 2  # LATER
    own.synchronize()
    return bool((np.asarray(halves) == np.asarray(x) ** 2 / 2).all())


main(case)
