import os
from contextlib import suppress


class RunnerError(Exception):
    """Its message is the one line that the user sees."""

    def __init__(self, message: str, status: int = 2) -> None:
        super().__init__(message)
        self.status = status


def warn(message: str) -> None:
    """A terminal that has gone, or a closed pipe, must cost neither the logs nor the exit status."""
    with suppress(OSError):
        os.write(2, os.fsencode(f"memlane: {message}\n"))
