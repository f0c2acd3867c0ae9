"""A correct program on one of RMM's resources: `rmm_resources.py RESOURCE [LOG.csv]`. Prints RMM's own counts."""
import contextlib
import sys

import cupy as cp
import rmm
from rmm import mr
from rmm.allocators.cupy import rmm_cupy_allocator

MIB = 1 << 20


def pool(upstream):
    return mr.PoolMemoryResource(upstream, initial_pool_size=4 * MIB, maximum_pool_size=512 * MIB)


RESOURCES = {
    "plain": mr.CudaMemoryResource,
    "pool": lambda: pool(mr.CudaMemoryResource()),
    "managed": lambda: mr.PrefetchResourceAdaptor(pool(mr.ManagedMemoryResource())),
    "pinned": lambda: pool(mr.PinnedHostMemoryResource()),
    "async": lambda: pool(mr.CudaAsyncMemoryResource()),
    "nested": lambda: pool(mr.PoolMemoryResource(mr.CudaMemoryResource(), initial_pool_size=768 * MIB)),
    "binning": lambda: mr.BinningMemoryResource(pool(mr.CudaMemoryResource()), 10, 14),
    "arena": lambda: mr.ArenaMemoryResource(mr.CudaMemoryResource(), 512 * MIB),
}

statistics = mr.StatisticsResourceAdaptor(RESOURCES[sys.argv[1]]())
resource = mr.LoggingResourceAdaptor(statistics, sys.argv[2]) if sys.argv[2:] else statistics
mr.set_current_device_resource(resource)
cp.cuda.set_allocator(rmm_cupy_allocator)

streams = [cp.cuda.Stream(non_blocking=True) for _ in range(3)]
for step in range(30):
    with streams[step % 3]:
        x = cp.arange(64 << (step % 17), dtype=cp.float32)
        (x[::-1] * 2 + x).sum()
        del x
with contextlib.suppress(MemoryError):
    rmm.DeviceBuffer(size=1 << 40 if sys.argv[1] == "plain" else 600 * MIB)
assert int(cp.ones(1000).sum()) == 1000
cp.cuda.Device().synchronize()
counts = statistics.allocation_counts
print("peak:", counts.peak_bytes, "allocations:", counts.total_count)
