"""Loads the agent into a kernel that is already running, and cuts its log at the edges of each recorded cell."""

from __future__ import annotations

import atexit
import ctypes
import functools
import importlib
import os
import secrets
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from memlane._agent import load
from memlane_run.environment import agent_environment
from memlane_run.errors import RunnerError
from memlane_run.flight import complete_saved, copy_running_log
from memlane_run.options import Options
from memlane_run.sidecar import write_sidecars

KEPT_OF_A_CELL = 1 << 30
# The agent's hooks have to be in place as these load.
HOOKED_PACKAGES = ("torch", "cupy")


def check_nothing_came_first() -> None:
    if load():
        raise RunnerError("this kernel is already being recorded as a whole; start it without memlane")
    early = [f"`import {name}`" for name in HOOKED_PACKAGES if name in sys.modules]
    if "/libcuda.so" in Path("/proc/self/maps").read_text(errors="replace"):
        early.append("the first use of CUDA")
    if early:
        raise RunnerError(f"`%load_ext memlane` has to come before {early[0]}: restart the kernel, and run it first")


class KernelRecording:
    @staticmethod
    @functools.cache
    def of_this_process() -> KernelRecording:
        return KernelRecording()

    def __init__(self) -> None:
        check_nothing_came_first()
        self._folder = Path(tempfile.mkdtemp(prefix="memlane-notebook-"))
        self._pid = os.getpid()
        self._earlier_logs: set[Path] = set()
        options = Options(self._folder, paused=True, keep_last=KEPT_OF_A_CELL)
        os.environ.update(agent_environment(options, secrets.token_hex(4)))
        # In the global scope, it comes before libraries that are loaded later, as it would under LD_PRELOAD.
        ctypes.CDLL(os.environ["MEMLANE_AGENT"], os.RTLD_GLOBAL)
        importlib.import_module("memlane.bootstrap.sitecustomize")
        load.cache_clear()
        agent = load()
        assert agent
        self._agent = agent
        self._library = os.environ["MEMLANE_AGENT"]
        self._pause_children()
        atexit.register(self._close)

    def _pause_children(self) -> None:
        os.environ["MEMLANE_PAUSED"] = "1"
        # Otherwise `!pytest --memlane` would take itself to be recorded already.
        os.environ.pop("MEMLANE_AGENT", None)

    def begin_cell(self) -> None:
        self._earlier_logs = set(self._folder.glob("*.mlog"))
        os.environ.update(MEMLANE_PAUSED="0", MEMLANE_AGENT=self._library)
        self._agent.memlane_start()
        self._agent.memlane_restart_log(b"")

    @contextmanager
    def end_cell(self, name: str) -> Iterator[Path]:
        """Gives a folder with the logs of the kernel and of the processes that the cell started."""
        saved = self._folder / "cell.saved"
        self._pause_children()
        self._agent.memlane_stop()
        try:
            saved.mkdir(exist_ok=True)
            self._agent.memlane_restart_log(os.fsencode(saved))
            own = set(self._folder.glob(f"*-{self._pid}-*.mlog"))
            # The kernel's log is still here as well if the agent has stopped, and then says why.
            for log in set(self._folder.glob("*.mlog")) - self._earlier_logs | own:
                if not (saved / log.name).exists():
                    copy_running_log(log, saved / log.name)
            lookups = [self._folder / f"{log.name}.lookups" for log in saved.iterdir()]
            write_sidecars([path for path in lookups if path.exists()], running=True)
            complete_saved(self._folder, "*.mlog")
            # A recording takes its title from its folder.
            saved = saved.rename(self._folder / name)
            yield saved
        finally:
            shutil.rmtree(saved, ignore_errors=True)

    def _close(self) -> None:
        if os.getpid() == self._pid:
            self._agent.memlane_end()
            shutil.rmtree(self._folder, ignore_errors=True)
