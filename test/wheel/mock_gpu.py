"""A little GPU library over the mock driver."""

import ctypes
import functools
import itertools
import os
from ctypes import c_size_t, c_uint64, c_void_p

MIB = 1 << 20
addresses = itertools.count(0x7F0000000000, 1024 * MIB)


@functools.cache
def driver():
    library = ctypes.CDLL(os.environ["MOCK_DRIVER"])
    library.mockNewStream.restype = c_void_p
    library.mockInitialise()
    return library


class Stream:
    def __init__(self):
        self.handle = c_void_p(driver().mockNewStream())

    def synchronise(self):
        driver().mockSynchronise(self.handle)


class Buffer:
    def __init__(self, size=MIB):
        self.address = c_uint64(next(addresses))
        driver().mockAllocate(self.address, c_size_t(size))

    def fill(self, value, stream):
        driver().mockFill(self.address, value, stream.handle)

    def free(self):
        driver().mockFree(self.address)


def race():
    buffer, first, second = Buffer(), Stream(), Stream()
    buffer.fill(1, first)
    buffer.fill(2, second)
