"""Puts the test process under the agent, and looks after its logs."""

from __future__ import annotations

import os
import re
import secrets
import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

import pytest
from memlane._agent import load
from memlane_run.cli import prepare_folder
from memlane_run.environment import agent_environment
from memlane_run.errors import RunnerError
from memlane_run.options import Options
from memlane_run.sidecar import write_sidecars

# The id of the process that restarted itself. Its workers and children inherit it, and know that it is not theirs.
OWNER = "MEMLANE_PYTEST_OWNER"


@dataclass
class Recording:
    folder: Path
    # In the names of the logs of this process and of its children.
    run: str
    # False in an xdist worker, and under somebody else's runner.
    is_owner: bool
    is_temporary: bool

    def resolve_ended(self) -> None:
        """A child's native frames have to be named before its log is read."""
        named = (re.search(rf"-(\d+)-{self.run}(?:-\d+)?\.mlog\.lookups$", name) for name in os.listdir(self.folder))
        if ended := [self.folder / log.string for log in named if log and not os.path.exists(f"/proc/{log[1]}")]:
            write_sidecars(ended)

    def close(self, keep: bool) -> None:
        if not self.is_owner:
            return
        if agent := load():
            agent.memlane_end()
        if keep or not self.is_temporary:
            write_sidecars(list(self.folder.glob(f"*-{self.run}*.mlog.lookups")))
        else:
            shutil.rmtree(self.folder, ignore_errors=True)


def restart_under_agent(config: pytest.Config) -> NoReturn:
    """The agent has to be loaded before anything else is, so the same command takes this process's place."""
    if list(config.invocation_params.args) != sys.argv[1:]:
        raise RunnerError("pytest.main() cannot start the agent; run this program under `memlane record --`")
    options = config.known_args_namespace
    folder = Path(options.memlane_logs or tempfile.mkdtemp(prefix="memlane-pytest-"))
    prepare_folder(folder)
    if any(folder.glob("*.mlog")):
        raise RunnerError(f"{folder}: it holds the logs of an earlier run, which would open as one with this")
    environment = agent_environment(Options(folder, deep=options.memlane_deep), secrets.token_hex(4))
    sys.stdout.flush()
    sys.stderr.flush()
    os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], {**environment, OWNER: str(os.getpid())})


def begin_recording(config: pytest.Config) -> Recording:
    options = config.known_args_namespace
    try:
        if not load():
            restart_under_agent(config)
    except (RunnerError, OSError) as error:
        raise pytest.UsageError(f"--memlane: {error}") from error
    if options.memlane_deep and not os.environ.get("MEMLANE_DEEP"):
        raise pytest.UsageError("--memlane-deep: this process is already being recorded, without --deep")
    is_owner = os.environ.get(OWNER) == str(os.getpid())
    # Each xdist worker answers for its own children.
    if not is_owner:
        os.environ["MEMLANE_RUN"] += secrets.token_hex(4)
    folder = Path(os.environ["MEMLANE_LOG_DIR"])
    return Recording(folder, os.environ["MEMLANE_RUN"], is_owner, is_temporary=not options.memlane_logs)
