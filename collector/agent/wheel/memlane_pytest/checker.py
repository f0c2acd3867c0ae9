"""The process that analyses the logs as they grow: cli/commands/check-stretches.ts."""

from __future__ import annotations

import os
import subprocess
import tempfile
from contextlib import suppress
from json import dumps, loads  # Bound now, since a test's mocks are still in place as its phases end.
from typing import TypedDict, cast

import memlane_app

from .recording import Recording

# Tests wait for all of their process's children, count them, or kill them. This one must not be among them.
AS_ORPHAN = ("/bin/sh", "-c", 'exec 3<&0; "$@" <&3 3<&- &', "sh")


class Answer(TypedDict, total=False):
    """Texts are ready to print, and empty where there is nothing to say."""

    errors: str
    # What is amiss with the budget, which counts only for a test that ran to its end.
    budget: str


class End(Answer):
    """The checker gathers these, since a phase may end in a fork that takes what it knows with it."""

    warnings: list[str]
    open: str
    scope: str
    recorded: bool
    found: bool


class CheckerError(Exception):
    pass


def paragraphs(*texts: str | None) -> str:
    return "\n\n".join(filter(None, texts))


class Checker:
    def __init__(self, recording: Recording, suppressions: list[str]) -> None:
        self._recording = recording
        self._stderr = tempfile.TemporaryFile("w+", errors="replace")
        self._unanswered = 1
        options = [f"--run={recording.run}", f"--pid={os.getpid()}", *(f"--suppressions={f}" for f in suppressions)]
        self._process = subprocess.Popen(
            [*AS_ORPHAN, *memlane_app.command("check-stretches", *options, recording.folder)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._stderr,
            # After Ctrl-C it still has a verdict to give.
            start_new_session=True,
        )
        self._process.wait()
        self._read()

    def end_stretch(self, name: str, max_allocated: object = None) -> Answer:
        budget = {} if max_allocated is None else {"maxAllocated": str(max_allocated)}
        return self._ask({"name": name, **budget})

    def end_run(self) -> End:
        try:
            return cast(End, self._ask({}))
        finally:
            self._process.communicate()
            self._stderr.close()

    def _ask(self, request: dict[str, str]) -> Answer:
        assert self._process.stdin
        # A test's mocks can make this fail in any way. Without symbols a finding is harder to read, but still found.
        with suppress(Exception):
            self._recording.resolve_ended()
        with suppress(BrokenPipeError):  # Reading says why.
            self._process.stdin.write(dumps(request).encode() + b"\n")
            self._process.stdin.flush()
        self._unanswered += 1
        return self._read()

    def _read(self) -> Answer:
        """A timeout or Ctrl-C may have cut an earlier wait short. That answer's findings join this one's."""
        assert self._process.stdout
        answer: Answer = {}
        while self._unanswered:
            line = self._process.stdout.readline()
            if not line:
                self._stderr.seek(0)
                raise CheckerError(self._stderr.read().strip().removeprefix("memlane: ") or "it was killed")
            self._unanswered -= 1
            earlier, answer = answer, loads(line)
            answer["errors"] = paragraphs(earlier.get("errors"), answer.get("errors"))
        return answer
