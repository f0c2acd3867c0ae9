"""A teacher's stream recycles its soft targets for the next batch while the student's loss has yet to read them."""
import math

import torch
import torch.nn.functional as F
from twin import STALL, main

ROWS, CLASSES = 1024, 4096
teacher = torch.cuda.Stream()


def case(good: bool) -> bool:
    compute = torch.cuda.current_stream()
    student, first, second = (torch.zeros(ROWS, CLASSES, device="cuda") for _ in range(3))
    second[:, 0].fill_(50)
    student[:, 0].fill_(-20)
    teacher.wait_stream(compute)
    with torch.cuda.stream(teacher):
        targets = first.softmax(1)
    compute.wait_stream(teacher)
    if good:
        targets.record_stream(compute)
    torch.cuda._sleep(STALL)
    loss = F.cross_entropy(student, targets)  # EARLIER
    del targets
    with torch.cuda.stream(teacher):
        targets = second.softmax(1)  # LATER
    torch.cuda.synchronize()
    return abs(loss.item() - math.log(CLASSES)) < 0.1 and targets[0, 0].item() > 0.99


main(case)
