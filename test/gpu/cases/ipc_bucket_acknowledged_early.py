"""modelscope/ms-swift#10204: a shared bucket is acknowledged before its copy ends, and the sender refills it."""
import torch
import torch.multiprocessing as mp
from twin import N, STALL, main


def receive(pipe, good: bool) -> None:
    bucket = pipe.recv()
    weights = torch.zeros(N, device="cuda")
    torch.cuda._sleep(1)
    torch.cuda.synchronize()
    torch.cuda._sleep(5 * STALL)
    weights.copy_(bucket)  # EARLIER
    if good:
        torch.cuda.synchronize()
    pipe.send("received")
    intact = bool((weights == 1).all())
    del bucket
    pipe.send(intact)


def case(good: bool) -> bool:
    context = mp.get_context("spawn")
    here, there = context.Pipe()
    receiver = context.Process(target=receive, args=(there, good))
    receiver.start()
    bucket = torch.ones(N, device="cuda")
    torch.cuda.synchronize()
    here.send(bucket)
    here.recv()
    bucket.fill_(7)  # LATER
    torch.cuda.synchronize()
    intact = here.recv()
    receiver.join()
    return intact


if __name__ == "__main__":
    main(case)
