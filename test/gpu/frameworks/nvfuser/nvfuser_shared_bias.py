"""Two rows of a block share a bias in shared memory. nvFuser's asynchronous copy makes the idle row write zeros there.

The fault is https://github.com/NVIDIA/Fuser/issues/3427. Run it under compute-sanitizer's racecheck.
"""
import sys

import torch
from nvfuser_direct import FusionDefinition, LoadStoreOpType, MemoryType, ParallelType

load = LoadStoreOpType.set if sys.argv[1] == "good" else LoadStoreOpType.cp_async

with FusionDefinition() as fd:
    rows = fd.define_tensor(shape=[-1, -1], contiguity=[True, True])
    bias = fd.define_tensor(shape=[-1], contiguity=[True])
    wide = fd.ops.broadcast(bias, [True, False])
    total = fd.ops.add(rows, wide)
    fd.add_output(total)

    tile, staged = rows.cache_after(load), bias.cache_after(load)
    for tensor in (tile, staged):
        tensor.set_memory_type(MemoryType.shared)
    for tensor in (tile, wide, total):
        tensor.split(0, 2)
        tensor.axis(-1).parallelize(ParallelType.block_x)
        tensor.axis(-2).parallelize(ParallelType.block_y)
    staged.axis(-1).parallelize(ParallelType.block_x)

inputs = [torch.randn(64, 96, device="cuda"), torch.randn(96, device="cuda")]
(result,) = fd.manual_execute(inputs)  # LATER
print("observed:", "intact" if torch.equal(result, inputs[0] + inputs[1]) else "corrupted")
