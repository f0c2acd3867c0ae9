"""A correct CuPy program that allocates on several threads and streams, and frees on others."""

import _thread
import queue
from concurrent.futures import ThreadPoolExecutor

import cupy as cp
import numpy as np


def work(seed):
    with cp.cuda.Stream(non_blocking=True) as stream:
        x = cp.asarray(np.full((256, 256), seed, np.float32))
        for _ in range(3):
            x = cp.tanh(x @ x.T) + x.sum(axis=0) / 1e6
        stream.synchronize()
    return x


with ThreadPoolExecutor(3) as threads:
    results = list(threads.map(work, range(6)))
# A thread that the threading module knows nothing of.
done = queue.Queue()
_thread.start_new_thread(lambda: done.put(work(6)), ())
results.append(done.get())
total = sum(float(x.sum()) for x in results)
results.clear()

pool = cp.get_default_memory_pool()
print(f"total={total} used_bytes={pool.used_bytes()} total_bytes={pool.total_bytes()}")
pool.free_all_blocks()
cp.get_default_pinned_memory_pool().free_all_blocks()
