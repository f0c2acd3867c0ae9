"""Correct: system calls, a fork, threads and faulthandler, on buffers that are being uploaded and beside downloads."""

import faulthandler
import hashlib
import io
import mmap
import os
import signal
import socket
import subprocess
import tempfile
import threading

import numpy as np
import torch

STALL = 200_000_000
HALF = 6000
faulthandler.enable()
digest = hashlib.sha256()


def read_source(source: torch.Tensor) -> None:
    """The GPU only reads these bytes, so the host may too."""
    with tempfile.NamedTemporaryFile() as file:
        source.numpy().tofile(file.name)
        os.pwrite(file.fileno(), source.numpy(), len(source))
        digest.update(np.fromfile(file.name, dtype=np.uint8))
    saved = io.BytesIO()
    torch.save(source, saved)
    digest.update(bytes([int(source.sum()) % 256, *source[:64].tolist()]))


def fill_neighbour(neighbour: np.ndarray, value: int) -> None:
    """These bytes share a page with a download."""
    signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    sender, receiver = socket.socketpair()
    with sender, receiver, tempfile.TemporaryFile(buffering=0) as file:
        neighbour[-64:] = value
        sender.sendall(neighbour)
        receiver.recv_into(neighbour, len(neighbour), socket.MSG_WAITALL)
        file.write(neighbour)
        os.preadv(file.fileno(), [neighbour], 0)
    digest.update(neighbour[-64:].tobytes())


def run(source: torch.Tensor, halves: torch.Tensor) -> None:
    for step in range(1, 4):
        source.fill_(step)
        torch.cuda._sleep(STALL)
        halves[HALF:].copy_(source.to("cuda", non_blocking=True) * 2, non_blocking=True)
        worker = threading.Thread(target=fill_neighbour, args=(halves.numpy()[:HALF], step))
        worker.start()
        worker.join()
        read_source(source)
        child = os.fork()
        if child == 0:
            os._exit(step)
        digest.update(bytes([os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])]))
        subprocess.run(["true"], check=True)
        torch.cuda.synchronize()
        assert bool((halves[HALF:] == 2 * step).all())
        digest.update(halves.numpy())


def registered(size: int) -> torch.Tensor:
    tensor = torch.frombuffer(mmap.mmap(-1, size), dtype=torch.uint8)
    torch.cuda.cudart().cudaHostRegister(tensor.data_ptr(), size, 0)
    return tensor


run(*(torch.zeros(size, dtype=torch.uint8).pin_memory() for size in (HALF, 2 * HALF)))
kept = registered(HALF), registered(2 * HALF)
run(*kept)
print("checksum", digest.hexdigest())
