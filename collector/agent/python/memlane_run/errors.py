import sys


class RunnerError(Exception):
    """Its message is the one line that the user sees."""

    def __init__(self, message: str, status: int = 2) -> None:
        super().__init__(message)
        self.status = status


def warn(message: str) -> None:
    print(f"memlane: {message}", file=sys.stderr)
