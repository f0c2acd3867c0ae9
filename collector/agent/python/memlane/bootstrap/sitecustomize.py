"""Runs at the start of every Python process under `memlane-run`, whatever its version, so it imports next to nothing.

It makes `memlane` importable, waits for CuPy, and then gives way to the `sitecustomize` that it hides.
"""

import os
import sys
from importlib.machinery import PathFinder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType

HERE = os.path.dirname(os.path.abspath(__file__))
CUPY_HOOKS = {"cupy.cuda.memory_hook": "hook_device_pools", "cupy.cuda.pinned_memory": "hook_pinned_pools"}


def hook_after_import(spec: "ModuleSpec") -> None:
    loader = spec.loader
    assert loader is not None

    def exec_module(module: "ModuleType") -> None:
        del loader.exec_module
        loader.exec_module(module)
        from memlane import _cupy

        getattr(_cupy, CUPY_HOOKS[spec.name])(module)

    loader.exec_module = exec_module  # type: ignore[method-assign]


class MemlaneFinder:
    def find_spec(self, name: str, path: "Sequence[str] | None" = None, target: object = None) -> "ModuleSpec | None":
        if name == "memlane":
            # Not through sys.path: the folder may be another environment's site-packages.
            return PathFinder.find_spec(name, [os.path.dirname(os.path.dirname(HERE))])
        spec = PathFinder.find_spec(name, path) if name in CUPY_HOOKS else None
        if spec:
            hook_after_import(spec)
        return spec


def run_hidden_sitecustomize() -> None:
    sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != HERE]
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
    finally:
        # The import that is running this file expects to find a module under its name.
        sys.modules.setdefault(__name__, this)


if sys.version_info >= (3, 10):  # noqa: UP036
    sys.meta_path.insert(0, MemlaneFinder())
# A notebook imports it later, for the finder alone.
if __name__ == "sitecustomize":
    run_hidden_sitecustomize()
