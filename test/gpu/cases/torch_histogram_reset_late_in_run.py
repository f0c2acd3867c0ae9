"""After thousands of steps a histogram is reset while the reporter's conversion of it is still queued."""
import torch
from twin import STALL, main

TRAINING, VALIDATION = 20_000, 6_000
reporter = torch.cuda.Stream()


def case(good: bool) -> bool:
    training, validation = (torch.zeros(256, dtype=torch.int32, device="cuda") for _ in range(2))
    for _ in range(TRAINING):
        training.add_(1)
    reporter.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(reporter):
        torch.cuda._sleep(8 * STALL)  # Outlasts the validation loop.
        report = training.to(torch.float64)  # EARLIER
    for _ in range(VALIDATION):
        validation.add_(1)
    if good:
        torch.cuda.current_stream().wait_stream(reporter)
    training.zero_()  # LATER
    torch.cuda.synchronize()
    return bool((report.cpu() == TRAINING).all() and (validation.cpu() == VALIDATION).all())


main(case)
