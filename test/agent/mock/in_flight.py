"""Has the mock driver download into a buffer, and then does to it what the argument names."""

import ctypes
import faulthandler
import mmap
import os
import subprocess
import sys

driver = ctypes.CDLL(os.environ["MOCK_DRIVER"])
memory = mmap.mmap(-1, 8192)
view = memoryview(memory)
faulthandler.enable()
buffer = ctypes.c_void_p(ctypes.addressof(ctypes.c_char.from_buffer(memory))), ctypes.c_size_t(len(memory))
driver.mockPin(*buffer)
driver.mockCopy(*buffer, True)


def total() -> int:
    return sum(view.tolist())  # reads early


if sys.argv[1] == "crash":
    ctypes.string_at(8)
subprocess.run(["true"], check=True)
faulthandler.disable()
print(total())
