"""Calls probe.cpp, which the test runner preloads."""

import ctypes
import os
import struct
from typing import NamedTuple

library = ctypes.CDLL(os.environ["LD_PRELOAD"])
for function in (library.memlane_probe_stack, library.memlane_probe_events, library.memlane_probe_launch):
    function.restype = ctypes.c_char_p
library.memlane_probe_has_string.restype = ctypes.c_bool
library.memlane_probe_initialise()

MODES = ("unknown", "read", "write", "read-write")
EVIDENCE = ("exact", "operator", "parameter", "struct-word")
REMARKS = (None, "outside-operator", "unexplained", "generator-state")


class Launch(NamedTuple):
    operator: str
    forward: list
    accesses: list
    remarked: list
    unused_words: int


def frames(text):
    """Innermost first, as (file, line, function)."""
    parts = (frame.split("|") for frame in os.fsdecode(text).split("\t") if frame)
    return [(file, int(line), function) for file, line, function in parts]


def events():
    return library.memlane_probe_events().decode().splitlines()


def allocate(address, size):
    library.memlane_probe_allocate(ctypes.c_uint64(address), ctypes.c_uint64(size))


def free(address):
    library.memlane_probe_free(ctypes.c_uint64(address))


def words(*values):
    return struct.pack(f"{len(values)}Q", *values)


def launch(name, *parameters, blocks=1):
    """A plain access is (address, size or None, dense, mode, evidence); a remarked one, (address, evidence, remark)."""
    data, layout = b"", []
    for parameter in parameters:
        layout += [len(data), len(parameter)]
        data += parameter + bytes(-len(parameter) % 8)
    packed = struct.pack(f"{len(layout)}I", *layout)
    return parse_launch(
        library.memlane_probe_launch(name.encode(), data, packed, ctypes.c_size_t(len(parameters)), blocks)
    )


def parse_launch(text):
    operator, forward, unused_words, *lines = text.split(b"\n")
    accesses, remarked = [], []
    for address, size, dense, mode, evidence, remark in (map(int, line.split()) for line in lines):
        if remark:
            remarked.append((address, EVIDENCE[evidence], REMARKS[remark]))
        else:
            accesses.append((address, None if size < 0 else size, bool(dense), MODES[mode], EVIDENCE[evidence]))
    return Launch(operator.decode(), frames(forward), accesses, remarked, int(unused_words))
