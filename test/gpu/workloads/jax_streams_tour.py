"""Correct JAX on its default pool, through each way in which XLA orders its streams and defers its frees."""
import os
from concurrent.futures import ThreadPoolExecutor

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
import jax
import jax.numpy as jnp
import numpy as np

SIDE = 512
SHAPE = (SIDE, SIDE)
device = jax.devices()[0]
on_device = jax.sharding.SingleDeviceSharding(device)
on_host = on_device.with_memory_kind("pinned_host")


@jax.jit
def slow(x: jax.Array) -> jax.Array:
    return jax.lax.fori_loop(0, 30, lambda _, y: jnp.sin(y) + jnp.cos(y.T).mean(0), x)


def transfers(seed: int) -> float:
    """Arrays are dropped while their upload, their use or their download is still queued."""
    total = 0.0
    for step in range(6):
        jax.device_put(np.full(SHAPE, step, np.float32))
        result = slow(jax.device_put(np.full(SHAPE, seed + step, np.float32)))
        result.copy_to_host_async()
        if step % 3 == 0:
            total += float(np.asarray(result)[0, 0])
        result.delete()
    return total


def offloading() -> None:
    update = jax.jit(lambda m: jax.device_put(jax.device_put(m, on_device) * 2, on_host), out_shardings=on_host)
    moments = jax.device_put(jnp.ones(SHAPE), on_host)
    for _ in range(4):
        moments = update(moments)
        moments = jax.device_put(jax.device_put(moments, on_device) + 1, on_host)
    assert np.asarray(moments)[0, 0] == 31


def donation() -> None:
    advance = jax.jit(lambda state, x: state + slow(x) * 0 + 1, donate_argnums=0)
    state = jnp.zeros(SHAPE)
    for _ in range(6):
        copy = jax.device_put(state, may_alias=False)
        copy.copy_to_host_async()
        state = advance(state, copy)
    assert np.asarray(state)[0, 0] == 6


def callbacks() -> None:
    @jax.jit
    def through_host(x: jax.Array) -> jax.Array:
        jax.debug.callback(lambda _: None, x.sum())
        return jax.pure_callback(np.negative, jax.ShapeDtypeStruct(SHAPE, x.dtype), x + 1) * 2

    for _ in range(3):
        assert np.asarray(through_host(jnp.ones(SHAPE)))[0, 0] == -4


def libraries() -> None:
    @jax.jit
    def mixed(key: jax.Array) -> jax.Array:
        x = jax.random.normal(key, (64, 64))
        factor = jnp.linalg.cholesky(x @ x.T + 64 * jnp.eye(64))
        blurred = jax.lax.conv(x[None, None], jnp.ones((1, 1, 3, 3)), (1, 1), "SAME")[0, 0]
        spectrum = jnp.abs(jnp.fft.fft2(jnp.linalg.solve(factor, blurred)))
        halved = jax.lax.while_loop(lambda y: y.max() > 1, lambda y: y / 2, jnp.sort(spectrum))
        return jax.lax.cond(halved.sum() > 0, jnp.cumsum, jnp.ravel, halved)

    for seed in range(3):
        assert np.isfinite(np.asarray(mixed(jax.random.key(seed)))).all()


transfers(0)
with ThreadPoolExecutor(3) as threads:
    list(threads.map(transfers, range(3)))
for part in (offloading, donation, callbacks, libraries):
    part()
print(device.memory_stats())
