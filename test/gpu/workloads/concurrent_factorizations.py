"""Correct torch.linalg work: three threads, each on its own stream, solve against the same read-only factors."""
from concurrent.futures import ThreadPoolExecutor

import torch

SIZE = 256
basis = torch.randn(4, SIZE, SIZE, device="cuda", dtype=torch.float64)
systems = basis @ basis.mT + SIZE * torch.eye(SIZE, device="cuda", dtype=torch.float64)
cholesky = torch.linalg.cholesky(systems)
lu, pivots = torch.linalg.lu_factor(systems[0])
reflectors, scales = torch.geqrf(systems[0])


def worst_residual() -> float:
    targets = torch.randn(4, SIZE, 8, device="cuda", dtype=torch.float64)
    halfway = torch.linalg.solve_triangular(cholesky, targets, upper=False)
    batched = torch.linalg.solve_triangular(cholesky.mT, halfway, upper=True)
    rotated = torch.ormqr(reflectors.clone(), scales, targets[0], transpose=True)
    values, vectors = torch.linalg.eigh(systems[0])
    solutions = [
        batched[0],
        torch.cholesky_solve(targets[0], cholesky[0]),
        torch.linalg.lu_solve(lu, pivots, targets[0]),
        torch.linalg.solve_triangular(reflectors, rotated, upper=True),
        torch.linalg.inv_ex(systems[0]).inverse @ targets[0],
        (vectors / values) @ (vectors.mT @ targets[0]),
    ]
    return (systems[0] @ torch.stack(solutions) - targets[0]).abs().max().item()


def work(stream: torch.cuda.Stream) -> float:
    with torch.cuda.stream(stream):
        return max(worst_residual() for _ in range(4))


assert worst_residual() < 1e-6
streams = [torch.cuda.Stream() for _ in range(3)]
for each in streams:
    each.wait_stream(torch.cuda.current_stream())
with ThreadPoolExecutor(len(streams)) as workers:
    assert max(workers.map(work, streams)) < 1e-6
print("ok")
