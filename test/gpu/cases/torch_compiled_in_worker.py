"""A worker thread does not inherit its submitter's stream, so its compiled function reads a batch too early."""
import os
from concurrent.futures import ThreadPoolExecutor

os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
import torch
from twin import N, STALL, main

serving = torch.cuda.Stream()
workers = ThreadPoolExecutor(1)


@torch.compile  # LATER
def score(batch: torch.Tensor) -> torch.Tensor:
    return batch.relu() * 2 + 1


def postprocess(batch: torch.Tensor, stream: torch.cuda.Stream | None) -> torch.Tensor:
    with torch.cuda.stream(stream):
        return score(batch)


def case(good: bool) -> bool:
    source, batch = torch.ones(N, device="cuda"), torch.zeros(N, device="cuda")
    torch.cuda.synchronize()
    with torch.cuda.stream(serving):
        torch.cuda._sleep(STALL)
        torch.mul(source, 3, out=batch)  # EARLIER
        scores = workers.submit(postprocess, batch, serving if good else None).result()
    torch.cuda.synchronize()
    return bool((scores.cpu() == 7).all())


main(case)
