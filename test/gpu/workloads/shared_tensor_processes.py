"""Correct CUDA tensor sharing: a child process reads its parent's batches and writes into a shared table."""

from multiprocessing.queues import Queue

import torch
import torch.multiprocessing as multiprocessing

BATCHES, WIDTH = 6, 1 << 18


def consume(inbox: Queue, receipts: Queue) -> None:
    table = inbox.get(timeout=30)
    stream = torch.cuda.Stream()
    for index in range(BATCHES):
        batch = inbox.get(timeout=30)
        with torch.cuda.stream(stream):
            torch.mul(batch, 2, out=table[index])
        stream.synchronize()
        del batch
        receipts.put(index)
    del table


def produce() -> None:
    context = multiprocessing.get_context("spawn")
    inbox, receipts = context.Queue(), context.Queue()
    child = context.Process(target=consume, args=(inbox, receipts), daemon=True)
    child.start()
    table = torch.zeros(BATCHES, WIDTH, device="cuda")
    torch.cuda.synchronize()
    inbox.put(table)
    stream = torch.cuda.Stream()
    for index in range(BATCHES):
        with torch.cuda.stream(stream):
            batch = torch.full((WIDTH,), float(index), device="cuda")
        stream.synchronize()
        inbox.put(batch)
        receipts.get(timeout=30)  # The child has finished with the batch and with this row of the table.
        del batch
        assert table[index].mean().item() == 2 * index
    child.join()
    torch.cuda.ipc_collect()
    print("checked", BATCHES, "batches; child exited with", child.exitcode)


if __name__ == "__main__":
    produce()
