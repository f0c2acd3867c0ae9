"""Ends a stretch of the recording with each phase of each test, and fails the phase for what was found in it."""

from __future__ import annotations

from collections.abc import Generator
from typing import Any

import memlane
import pytest

from .checker import Answer, Checker, CheckerError
from .recording import Recording
from .summary import Summary

Wrapper = Generator[None, object, object]
PHASES = {"setup": "the setup of {}", "call": "{}", "teardown": "the teardown of {}"}


def budget_of(item: pytest.Item) -> object:
    marker = item.get_closest_marker("memlane")
    if marker is None:
        return None
    if marker.args or list(marker.kwargs) != ["max_allocated"]:
        pytest.fail('the marker takes one argument, as in @pytest.mark.memlane(max_allocated="512MiB")', pytrace=False)
    return marker.kwargs["max_allocated"]


class Plugin:
    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._checker: Checker | None = None
        self._summary = Summary()
        self._lines: list[str] = []

    def pytest_configure(self, config: pytest.Config) -> None:
        try:
            self._checker = Checker(self._recording, config.option.memlane_suppressions)
        except CheckerError as error:
            raise pytest.UsageError(f"--memlane: {error}") from error

    def pytest_report_header(self) -> str:
        return f"memlane: recording to {self._recording.folder}"

    def pytest_collection_finish(self) -> None:
        self._summary.add(self._end_stretch("collection"), "While the tests were collected")

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Wrapper:
        with memlane.range(item.nodeid):
            return (yield)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Wrapper:
        return (yield from self._checked(item, "setup"))

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Wrapper:
        return (yield from self._checked(item, "call", budget_of(item)))

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> Wrapper:
        return (yield from self._checked(item, "teardown"))

    def _checked(self, item: pytest.Item, phase: str, budget: object = None) -> Wrapper:
        __tracebackhide__ = True
        try:
            result = yield
        except pytest.skip.Exception:
            if errors := self._errors_of(item, phase):
                raise pytest.fail.Exception(errors, pytrace=False) from None
            raise
        except (Exception, pytest.fail.Exception):
            # The test's own failure comes first. The race may well be its cause.
            item.add_report_section(phase, "memlane", self._errors_of(item, phase))
            raise
        if errors := self._errors_of(item, phase, budget):
            pytest.fail(errors, pytrace=False)
        return result

    def _errors_of(self, item: pytest.Item, phase: str, budget: object = None) -> str:
        name = PHASES[phase].format(item.nodeid)
        answer = self._end_stretch(name, budget)
        errors = answer.pop("errors", "")
        self._summary.add(answer, f"In {name}")
        self._summary.has_findings |= bool(errors)
        return errors

    def _end_stretch(self, name: str, budget: object = None) -> Answer:
        try:
            return self._checker.end_stretch(name, budget) if self._checker else {}
        except CheckerError:
            return {}  # It fails again at the end of the run, and that fails the session.

    def _end_run(self) -> None:
        checker, self._checker = self._checker, None
        try:
            if checker:
                self._summary.add(checker.end_run(), "At the end of the run")
        except CheckerError as error:
            self._summary.errors.append(f"The check stopped early, so later tests were not checked: {error}")

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        if hasattr(node, "workeroutput"):
            self._summary.merge(node.workeroutput.pop("memlane", {}))
        else:
            self._summary.errors.append(f"Worker {node.gateway.id} crashed, so its check is incomplete.")

    # After the last fixtures have ended, and inside the wrappers that print the summary and send a worker's output.
    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        self._end_run()
        config = session.config
        if hasattr(config, "workeroutput"):
            config.workeroutput["memlane"] = vars(self._summary)
        elif session.testscollected:
            self._lines, failure = self._summary.conclude(config.option.memlane_allow_partial)
            if failure:
                session.shouldfail = session.shouldfail or f"memlane: {failure}"
                session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if not self._lines:
            return
        terminalreporter.section("memlane")
        for line in self._lines:
            terminalreporter.line(line)
        if self._summary.has_findings:
            terminalreporter.line(f"To look closer: memlane serve {self._recording.folder}")

    def pytest_unconfigure(self) -> None:
        self._end_run()
        self._recording.close(keep=self._summary.has_findings)
