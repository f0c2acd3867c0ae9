"""Correct Flax and Optax training on XLA's stream-ordered allocator, with donated state and an uploading thread."""

import functools
import os
from concurrent.futures import ThreadPoolExecutor

os.environ["XLA_PYTHON_CLIENT_ALLOCATOR"] = "cuda_async"
os.environ["XLA_PYTHON_CLIENT_MEM_FRACTION"] = "0.05"
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
import jax
import numpy as np
import optax
from flax import linen

Batch = tuple[jax.Array, jax.Array]


class Classifier(linen.Module):
    @linen.compact
    def __call__(self, x: jax.Array) -> jax.Array:
        for _ in range(2):
            x = x + linen.gelu(linen.Dense(256)(linen.LayerNorm()(x)))
        return linen.Dense(10)(x)


model, optimizer = Classifier(), optax.adamw(1e-3)


def upload(seed: int) -> Batch:
    generator = np.random.default_rng(seed)
    features = generator.standard_normal((128, 256), dtype=np.float32)
    return jax.device_put(features), jax.device_put(generator.integers(10, size=128, dtype=np.int32))


@functools.partial(jax.jit, donate_argnums=(0, 1))
def step(weights: optax.Params, state: optax.OptState, batch: Batch) -> tuple[optax.Params, optax.OptState, jax.Array]:
    def objective(candidate: optax.Params) -> jax.Array:
        return optax.softmax_cross_entropy_with_integer_labels(model.apply(candidate, batch[0]), batch[1]).mean()

    loss, gradients = jax.value_and_grad(objective)(weights)
    updates, state = optimizer.update(gradients, state, weights)
    return optax.apply_updates(weights, updates), state, loss


weights = jax.jit(model.init)(jax.random.key(0), upload(0)[0])
state = optimizer.init(weights)
losses = []
with ThreadPoolExecutor(1) as uploader:
    pending = uploader.submit(upload, 0)
    for seed in range(1, 21):
        batch, pending = pending.result(), uploader.submit(upload, seed)
        weights, state, loss = step(weights, state, batch)
        loss.copy_to_host_async()
        losses.append(loss)
jax.block_until_ready((weights, pending.result()))
print("loss", float(losses[0]), "to", float(losses[-1]))
