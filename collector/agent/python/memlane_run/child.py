"""Runs the command as if nothing stood between it and whoever started the runner."""

from __future__ import annotations

import os
import signal
from collections.abc import Mapping

from .errors import RunnerError

FORWARDED = {signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGUSR1, signal.SIGUSR2}
SENT_BY_KERNEL = 0x80


def run_child(command: list[str], environment: Mapping[str, str]) -> int:
    """Returns the exit status as a shell would. Signals stay blocked, so that the logs can still be completed."""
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
        if received.si_signo != signal.SIGCHLD:
            # The terminal's Ctrl-C has already reached the whole process group.
            if received.si_code != SENT_BY_KERNEL or received.si_signo == signal.SIGHUP:
                os.kill(pid, received.si_signo)
            continue
        ended, status = os.waitpid(pid, os.WNOHANG)
        if ended:
            return 128 + os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)
