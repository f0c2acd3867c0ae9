"""A real PyTorch uses a tensor that the mock driver is downloading into."""

import ctypes
import io
import mmap
import os
import tempfile

import numpy as np
import torch

driver = ctypes.CDLL(os.environ["MOCK_DRIVER"], ctypes.RTLD_GLOBAL)
pinned = torch.frombuffer(mmap.mmap(-1, 1 << 20), dtype=torch.int32)
source, neighbour, target = pinned[:1500], pinned[1500:2000], pinned[2000:]
driver.mockPin(ctypes.c_void_p(pinned.data_ptr()), ctypes.c_size_t(pinned.nbytes))
# PyTorch calls this as it initialises its devices.
ctypes.CDLL(None)._ZN3c104cuda28device_count_ensure_non_zeroEv()


def copy(tensor: torch.Tensor, download: bool) -> None:
    driver.mockCopy(ctypes.c_void_p(tensor.data_ptr()), ctypes.c_size_t(tensor.nbytes), download)


copy(source, download=False)
copy(target, download=True)
with tempfile.NamedTemporaryFile() as file:
    neighbour.fill_(2)
    pinned[:2000].numpy().tofile(file.name)
    torch.save(source.clone(), io.BytesIO())
    print(np.fromfile(file.name, dtype=np.int32).sum(), target.view(-1, 2).shape[1])
source.copy_(torch.ones(1500))  # refills
copy(target, download=True)
target.sum()  # sums
copy(target, download=True)
target[5:9].tolist()  # lists
