"""A loader reads the next chunk of a file into registered memory whose upload is still queued."""
import mmap
import os
import tempfile

import torch
from twin import STALL, main

CHUNK = 1 << 16


def case(good: bool) -> bool:
    memory = mmap.mmap(-1, CHUNK)
    staging = torch.frombuffer(memory, dtype=torch.uint8)
    torch.cuda.cudart().cudaHostRegister(staging.data_ptr(), CHUNK, 0)
    weights = torch.empty(2, CHUNK, dtype=torch.uint8, device="cuda")
    with tempfile.TemporaryFile(buffering=0) as file:
        file.write(b"\1" * CHUNK + b"\2" * CHUNK)
        torch.cuda._sleep(STALL)
        for index in range(2):
            os.preadv(file.fileno(), [memory], index * CHUNK)  # LATER
            weights[index].copy_(staging, non_blocking=True)  # EARLIER
            if good:
                torch.cuda.synchronize()
    torch.cuda.synchronize()
    torch.cuda.cudart().cudaHostUnregister(staging.data_ptr())
    return bool((weights[0] == 1).all() and (weights[1] == 2).all())


main(case)
