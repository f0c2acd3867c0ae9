"""The next batch is written through NumPy into a staging buffer whose upload is still queued."""
import torch
from twin import STALL, main


def case(good: bool) -> bool:
    staging = torch.zeros(1 << 16).pin_memory()
    rows = staging.numpy()
    upload = torch.cuda.Stream()
    batches = [torch.empty(1 << 16, device="cuda") for _ in range(2)]
    torch.cuda.synchronize()
    for step, batch in enumerate(batches):
        if good:
            upload.synchronize()
        rows[:] = step  # LATER
        with torch.cuda.stream(upload):
            torch.cuda._sleep(STALL)
            batch.copy_(staging, non_blocking=True)  # EARLIER
    torch.cuda.synchronize()
    return all(bool((batch == step).all()) for step, batch in enumerate(batches))


main(case)
