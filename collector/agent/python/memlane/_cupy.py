"""Reports the blocks of CuPy's pools. The agent leaves this file's frames out of stacks."""

import ctypes
import sys
from typing import Any

from memlane._agent import CUPY, CUPY_PINNED, HOST, NO_STREAM, UNKNOWN_SIZE, load

_HAS_HOOKS = "_has_memory_hooks"
_HAS_HOOKS_SIGNATURE = b"int (int __pyx_skip_dispatch)"


class _Pool:
    def __init__(self, agent: ctypes.CDLL, allocator: int, name: bytes) -> None:
        self._agent, self._allocator, self._name = agent, allocator, name
        self._id = 0

    def _declared(self) -> int:
        # The log opens when CUDA is first used, which is later than the import.
        self._id = self._id or self._agent.memlane_declare_pool(self._allocator, self._name)
        return self._id

    def allocated(self, address: int, requested: int, size: int, device: int, stream: int) -> None:
        self._agent.memlane_claim_driver_memory(address, size, self._declared(), stream)
        self._agent.memlane_alloc_block(address, requested, size, device, self._id, stream)

    def refused(self, size: int, device: int, stream: int) -> None:
        self._agent.memlane_out_of_memory(device, size, self._declared(), stream)


def _on_every_thread(memory_hook: Any, hook: Any) -> None:
    """CuPy keeps hooks per thread, and any thread may free an array, including those that Python did not start.

    Its pool first asks a C function whether the thread has hooks. This replaces that function in the table
    from which the pool's module, still being imported, is about to take it.
    """
    exported = getattr(memory_hook, "__pyx_capi__", {})
    signature_of = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
    if _HAS_HOOKS not in exported or signature_of(exported[_HAS_HOOKS]) != _HAS_HOOKS_SIGNATURE:
        return

    def has_hooks(skip_dispatch: int) -> int:
        memory_hook.get_memory_hooks()[hook.name] = hook
        return 1

    new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p)
    callback = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_int)(has_hooks)
    # CuPy keeps only its address, and may call it until the process ends.
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(callback))
    exported[_HAS_HOOKS] = new_capsule(("PyCapsule_New", ctypes.pythonapi))(callback, _HAS_HOOKS_SIGNATURE, None)


def hook_device_pools(memory_hook: Any) -> None:
    """Takes `cupy.cuda.memory_hook`, just imported. Where it cannot be hooked, the pools stay opaque."""
    agent = load()
    if not agent:
        return
    pool = _Pool(agent, CUPY, b"CuPy")
    stream_id, free_block = agent.memlane_stream_id, agent.memlane_free_block

    class Hook(memory_hook.MemoryHook):  # type: ignore[misc]
        name = "Memlane"

        def malloc_postprocess(self, *, device_id: int, size: int, mem_size: int, mem_ptr: int, **_: object) -> None:
            stream = stream_id(sys.modules["cupy.cuda"].get_current_stream().ptr, device_id) if size else NO_STREAM
            if mem_ptr:
                pool.allocated(mem_ptr, size, mem_size, device_id, stream)
            elif size:
                pool.refused(mem_size, device_id, stream)

        def free_preprocess(self, *, device_id: int, mem_ptr: int, **_: object) -> None:
            free_block(mem_ptr, device_id)

    _on_every_thread(memory_hook, Hook())


def hook_pinned_pools(pinned_memory: Any) -> None:
    """Takes `cupy.cuda.pinned_memory`, whose pools ignore hooks but wrap each block in a plain Python object."""
    agent = load()
    block_type: Any = getattr(pinned_memory, "PooledPinnedMemory", None)
    if not agent or not {"__init__", "free", "__del__"} <= set(getattr(block_type, "__dict__", ())):
        return
    pool = _Pool(agent, CUPY_PINNED, b"CuPy pinned")
    original_init, original_free, free_block = block_type.__init__, block_type.free, agent.memlane_free_block
    host = HOST  # Blocks are still freed after this module's globals are cleared.

    def init(block: Any, *arguments: object) -> None:
        original_init(block, *arguments)
        pool.allocated(block.ptr, UNKNOWN_SIZE, block.size, host, NO_STREAM)

    def free(block: Any) -> None:
        if block.ptr:
            free_block(block.ptr, host)
        original_free(block)

    block_type.__init__, block_type.free, block_type.__del__ = init, free, free
