"""Calls NCCL through dlsym, as inference servers do: in place beside a reader, and in a group over two streams."""
import ctypes

import cupy
from cuda.pathfinder import load_nvidia_dynamic_lib

N, FLOAT32 = 1 << 20, 7
nccl = ctypes.CDLL(load_nvidia_dynamic_lib("nccl").abs_path)
assert not hasattr(ctypes.CDLL(None), "ncclFromTheFuture")
communicator = ctypes.c_void_p()
assert nccl.ncclCommInitAll(ctypes.byref(communicator), 1, None) == 0


def gather(source, target, stream):
    buffers = (ctypes.c_void_p(array.data.ptr) for array in (source, target))
    assert nccl.ncclAllGather(*buffers, ctypes.c_size_t(N), FLOAT32, communicator, ctypes.c_void_p(stream.ptr)) == 0


first, second = (cupy.cuda.Stream(non_blocking=True) for _ in range(2))
shard, source, target, copy = (cupy.ones(N, dtype=cupy.float32) for _ in range(4))
cupy.cuda.Device().synchronize()
with second:
    copy[:] = shard
    source += 1
nccl.ncclGroupStart()
gather(shard, shard, first)
gather(source, target, second)
nccl.ncclGroupEnd()
with second:
    assert float(target[0]) == 2
cupy.cuda.Device().synchronize()
nccl.ncclCommDestroy(communicator)
print("ok")
