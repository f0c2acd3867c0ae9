"""Runs the command as if nothing stood between it and whoever started the runner."""

from __future__ import annotations

import os
import signal
import time
from collections.abc import Callable, Mapping
from contextlib import closing

from .errors import RunnerError
from .witness import Witness, signals_of

FORWARDED = {signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGUSR1, signal.SIGUSR2}
SENT_BY_KERNEL = 0x80
#: For a sender to reach the rest of the group.
SPREAD_SECONDS = 0.05
#: For `memlane record`, which is in the group too, to pass the same signal on.
ECHO_SECONDS = 1.0


class Relay:
    """Sees that the command gets each signal once: a second would read as the user insisting."""

    def __init__(self, pid: int, witness: Witness, save: Callable[[], None] | None) -> None:
        self._pid, self._witness, self._save = pid, witness, save
        self._sent_to_group: set[int] = set()
        self._echoes_end: dict[int, float] = {}

    def handle(self, received: signal.struct_siginfo) -> None:
        number = received.si_signo
        time.sleep(SPREAD_SECONDS)
        self._sent_to_group |= self._witness.take_signals()
        # A terminal tells only its session's leader of a hang-up.
        is_typed = received.si_code == SENT_BY_KERNEL and number != signal.SIGHUP
        went_to_group = is_typed or number in self._sent_to_group
        self._sent_to_group.discard(number)
        if not went_to_group and time.monotonic() < self._echoes_end.get(number, 0):
            return
        save = self._save if number == signal.SIGUSR2 else None
        has_it = went_to_group and os.getpgid(self._pid) == os.getpgrp()
        if not has_it and (not save or number in signals_of(self._pid, "SigCgt")):
            os.kill(self._pid, number)
        if save:
            save()
        if went_to_group:
            self._echoes_end[number] = time.monotonic() + ECHO_SECONDS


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
    with closing(Witness()) as witness:
        relay = Relay(pid, witness, save)
        while True:
            received = signal.sigwaitinfo(awaited)
            if received.si_signo != signal.SIGCHLD:
                relay.handle(received)
                continue
            ended, status = os.waitpid(pid, os.WNOHANG)
            if ended:
                return 128 + os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)
