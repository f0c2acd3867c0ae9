"""Steers a Memlane recording from inside the program. Outside `memlane-run`, every call does nothing."""

from contextlib import ContextDecorator

from memlane._agent import load

__all__ = ["is_recording", "range", "start", "stop"]


def start() -> None:
    """Starts or resumes recording, on every thread."""
    if agent := load():
        agent.memlane_start()


def stop() -> None:
    """Pauses recording until the next `start()`. Called before CUDA is first used, the log begins paused."""
    if agent := load():
        agent.memlane_stop()


def is_recording() -> bool:
    """False outside `memlane-run`, before CUDA is first used, and during a pause."""
    agent = load()
    return bool(agent and agent.memlane_is_recording())


class range(ContextDecorator):
    """Labels a stretch of the calling thread's time, as a context manager or a decorator."""

    def __init__(self, name: str) -> None:
        self._name = name.encode(errors="replace")

    def __enter__(self) -> None:
        if agent := load():
            agent.memlane_push_range(self._name)

    def __exit__(self, *exception: object) -> None:
        if agent := load():
            agent.memlane_pop_range()


def load_ipython_extension(shell: object) -> None:
    """For `%load_ext memlane`, which needs the wheel."""
    import memlane_notebook

    memlane_notebook.load_ipython_extension(shell)
