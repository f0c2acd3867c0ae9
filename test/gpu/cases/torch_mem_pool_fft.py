"""The last view of a recording in a torch.cuda.MemPool dies while a side stream has yet to transform it."""
import torch
from twin import STALL, main

SIDE = torch.cuda.Stream()
POOL = torch.cuda.MemPool()
SHAPE = (1024, 4096)


def case(good: bool) -> bool:
    with torch.cuda.use_mem_pool(POOL):
        recording = torch.ones(SHAPE, device="cuda")
    latest = recording[768:]
    del recording
    SIDE.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(SIDE):
        torch.cuda._sleep(STALL)
        spectrum = torch.fft.rfft(latest)  # EARLIER
    if good:
        torch.cuda.current_stream().wait_stream(SIDE)
    del latest
    with torch.cuda.use_mem_pool(POOL):
        silence = torch.zeros(SHAPE, device="cuda")  # LATER
    torch.cuda.synchronize()
    return bool(((spectrum[:, 0].real - SHAPE[1]).abs() < 1).all() and (silence == 0).all())


main(case)
