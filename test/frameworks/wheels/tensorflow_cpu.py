"""Trains on TensorFlow's CPU device, from a BFC pool: `tensorflow_cpu.py PROFILE_DIR [PIN_CPU_POOL.so]`."""

import ctypes
import json
import os
import sys

# oneDNN brings a pool of its own.
os.environ.update(TF_CPU_ALLOCATOR_USE_BFC="true", TF_ENABLE_ONEDNN_OPTS="0", CUDA_VISIBLE_DEVICES="")
import tensorflow as tf

if len(sys.argv) > 2:
    ctypes.CDLL(sys.argv[2]).pinCpuPool()


@tf.function
def step(x: tf.Tensor) -> None:
    with tf.GradientTape() as tape:
        for index, weight in enumerate(weights):
            with tf.name_scope(f"layer{index}"):
                x = tf.tanh(x @ weight)
        loss = tf.reduce_mean(x**2)
    for weight, gradient in zip(weights, tape.gradient(loss, weights), strict=True):
        weight.assign_sub(0.01 * gradient)


with tf.profiler.experimental.Profile(sys.argv[1]):
    weights = [tf.Variable(tf.eye(256)) for _ in range(3)]
    batches = tf.data.Dataset.range(3).map(lambda _: tf.ones((512, 256)) * tf.random.uniform(())).prefetch(1)
    for batch in batches:
        step(batch)
print(json.dumps(tf.config.experimental.get_memory_info("CPU:0")))
