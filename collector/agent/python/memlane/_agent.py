"""The native agent's C interface, src/c_api.h."""

import ctypes
import functools
import os
from ctypes import c_char_p, c_int, c_uint32, c_uint64, c_void_p

HOST = -1
NO_STREAM = 0
UNKNOWN_SIZE = 2**64 - 1
CUPY, CUPY_PINNED = 2, 3

_SIGNATURES = {
    "memlane_is_recording": (c_int,),
    "memlane_start": (None,),
    "memlane_stop": (None,),
    "memlane_end": (None,),
    "memlane_restart_log": (None, c_char_p),
    "memlane_push_range": (None, c_char_p),
    "memlane_pop_range": (None,),
    "memlane_stream_id": (c_uint32, c_void_p, c_int),
    "memlane_declare_pool": (c_uint32, c_int, c_char_p),
    "memlane_claim_driver_memory": (None, c_uint64, c_uint64, c_uint32, c_uint32),
    "memlane_alloc_block": (None, c_uint64, c_uint64, c_uint64, c_int, c_uint32, c_uint32),
    "memlane_free_block": (None, c_uint64, c_int),
    "memlane_out_of_memory": (None, c_int, c_uint64, c_uint32, c_uint32),
}


@functools.cache
def load() -> ctypes.CDLL | None:
    """The agent that `memlane-run` loaded into this process, if it did."""
    path = os.environ.get("MEMLANE_AGENT")
    if not path or not os.path.exists(path):
        return None
    # PyDLL keeps the GIL, so a hook gives other threads no turn that they would not have had.
    agent = ctypes.PyDLL(path)
    for name, (result, *arguments) in _SIGNATURES.items():
        function = getattr(agent, name)
        function.restype, function.argtypes = result, arguments
    return agent
