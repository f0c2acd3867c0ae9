"""CuPy's capture has no private pool, so a captured temporary goes to a new array that the replay overwrites."""
import cupy as cp
from twin import N, main

stream = cp.cuda.Stream(non_blocking=True)


def case(good: bool) -> bool:
    cp.get_default_memory_pool().free_all_blocks()
    with stream:
        x, out = cp.full(N, 3, cp.float32), cp.zeros(N, cp.float32)
        cp.add(cp.square(x), x, out=out)
        stream.begin_capture()
        cp.add(squares := cp.square(x), x, out=out)  # EARLIER
        graph = stream.end_capture()
        if not good:
            del squares
        labels = cp.full(N, 7, cp.float32)
        graph.launch(stream)  # LATER
    stream.synchronize()
    return bool((out.get() == 12).all() and (labels.get() == 7).all())


main(case)
