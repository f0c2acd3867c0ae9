"""Runs the command as if nothing stood between it and whoever started the runner."""

from __future__ import annotations

import os
import re
import signal
from collections.abc import Callable, Mapping
from pathlib import Path

from .errors import RunnerError

FORWARDED = {signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGUSR1, signal.SIGUSR2}
SENT_BY_KERNEL = 0x80


def catches(pid: int, number: int) -> bool:
    caught = re.search(r"(?m)^SigCgt:\s*(\w+)", Path(f"/proc/{pid}/status").read_text(errors="replace"))
    return bool(caught and int(caught[1], 16) >> (number - 1) & 1)


def run_child(command: list[str], environment: Mapping[str, str], save: Callable[[], None] | None = None) -> int:
    """Returns the exit status as a shell would. Signals stay blocked, so that the logs can still be completed.

    With `save`, SIGUSR2 calls that, and reaches only a command that handles it: any other would die.
    """
    awaited = FORWARDED | {signal.SIGCHLD}
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, awaited)
    ignored_by_python = (signal.SIGPIPE, signal.SIGXFSZ)
    try:
        pid = os.posix_spawnp(command[0], command, environment, setsigmask=mask, setsigdef=ignored_by_python)
    except OSError as error:
        status = 127 if isinstance(error, FileNotFoundError) else 126
        raise RunnerError(f"{command[0]}: {error.strerror}", status) from error
    while True:
        received = signal.sigwaitinfo(awaited)
        if save and received.si_signo == signal.SIGUSR2:
            if catches(pid, signal.SIGUSR2):
                os.kill(pid, signal.SIGUSR2)
            save()
            continue
        if received.si_signo != signal.SIGCHLD:
            # The terminal's Ctrl-C has already reached the whole process group.
            if received.si_code != SENT_BY_KERNEL or received.si_signo == signal.SIGHUP:
                os.kill(pid, received.si_signo)
            continue
        ended, status = os.waitpid(pid, os.WNOHANG)
        if ended:
            return 128 + os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)
