"""Takes and returns MXNet's storage under its profiler, which writes here: `mxnet_storage.py cpu|gpu`."""

import contextlib
import sys

import mxnet as mx

context = mx.Context(sys.argv[1])
mx.profiler.set_config(profile_memory=True, filename="profile.json")
mx.profiler.set_state("run")
weights = [mx.nd.zeros((1000, 1000), context) for _ in range(3)]
for rows in (500, 300, 500, 300):
    batch = mx.nd.zeros((rows, 1000), context)
    mx.nd.waitall()
    del batch
    mx.nd.waitall()
if context.device_type == "gpu":
    with contextlib.suppress(mx.MXNetError):
        mx.nd.zeros((1 << 15, 1 << 15), context).wait_to_read()
    context.empty_cache()
bias = mx.nd.zeros(1000, context)
bias.wait_to_read()
mx.profiler.set_state("stop")
mx.profiler.dump()
