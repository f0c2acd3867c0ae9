"""JAX lends kernel matrices to a PyTorch solver by DLPack and keeps updating a donated buffer meanwhile."""
import os

os.environ["XLA_PYTHON_CLIENT_ALLOCATOR"] = "cuda_async"
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"

import jax  # noqa: E402
import jax.numpy as jnp  # noqa: E402
import torch  # noqa: E402

POINTS, STEPS = 512, 8


@jax.jit
def covariance(scale: float) -> jax.Array:
    at = jnp.linspace(0, 10, POINTS)
    return jnp.exp(-scale * (at[:, None] - at[None]) ** 2) + jnp.eye(POINTS)


@jax.jit
def residual(matrix: jax.Array, solution: jax.Array) -> jax.Array:
    return jnp.abs((matrix * solution.T).sum(1) - 1).max()


advance = jax.jit(lambda state: state + 1, donate_argnums=0)
state = jnp.zeros((1024, 1024))
solver = torch.cuda.Stream()
for step in range(STEPS):
    matrix = covariance(1.0 + step).block_until_ready()
    with torch.cuda.stream(solver):
        borrowed = torch.from_dlpack(matrix)
        factor, info = torch.linalg.cholesky_ex(borrowed)
        solution = torch.cholesky_solve(torch.ones(POINTS, 1, device="cuda"), factor).flatten()
        state = advance(state)
        solver.synchronize()
        # Each owner keeps its array until the borrower's work has been waited for.
        returned = jnp.from_dlpack(solution)
        assert float(residual(matrix, returned[:, None])) < 1e-2 and info.item() == 0
    del borrowed, returned
assert float(state.min()) == float(state.max()) == STEPS
print("ok")
