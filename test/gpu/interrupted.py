"""`interrupted.py STEPS [fork|kill]` allocates one block a step and prints a sum. Halfway, it forks or is killed."""

import os
import signal
import sys

import torch

steps, interruption = int(sys.argv[1]), sys.argv[2:]
total = torch.zeros((), dtype=torch.int64, device="cuda")
for step in range(steps):
    if step == steps // 2 and interruption == ["kill"]:
        os.kill(os.getpid(), signal.SIGKILL)
    if step == steps // 2 and interruption == ["fork"]:
        if os.fork() == 0:
            os._exit(int(torch.ones(7).view(7, 1).sum()))
        assert os.waitstatus_to_exitcode(os.wait()[1]) == 7
    total = total + step
print(total.item())
