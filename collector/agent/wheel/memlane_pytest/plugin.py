"""Ends a stretch of the recording with each phase of each test, and fails the phase for what was found in it."""

from __future__ import annotations

from collections.abc import Generator
from typing import Any

import memlane
import pytest

from .checker import Answer, Checker, CheckerError, paragraphs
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
        # Those of the phase that has just ended, until its report is made, and what was raised for them.
        self._errors = ""
        self._failure: BaseException | None = None

    def pytest_configure(self, config: pytest.Config) -> None:
        try:
            self._checker = Checker(self._recording, config.option.memlane_suppressions)
        except CheckerError as error:
            raise pytest.UsageError(f"--memlane: {error}") from error

    def pytest_report_header(self) -> str:
        return f"memlane: recording to {self._recording.folder}"

    def pytest_collection_finish(self) -> None:
        self._summary.add_errors(self._end_stretch("collection"), "While the tests were collected")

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
        name = PHASES[phase].format(item.nodeid)
        try:
            result = yield
        except (KeyboardInterrupt, pytest.exit.Exception):
            raise  # The phase gets no report, so its findings are left to the end of the run.
        except BaseException:
            self._errors = self._end_stretch(name).get("errors", "")
            raise
        answer = self._end_stretch(name, budget)
        self._errors = answer.get("errors", "")
        if text := paragraphs(self._errors, answer.get("budget")):
            self._failure = pytest.fail.Exception(text, pytrace=False)
            raise self._failure
        return result

    # Only here is the phase's own outcome known: unittest's is not raised, but takes the place of what was.
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> None:
        errors, self._errors = self._errors, ""
        if not errors or not call.excinfo or call.excinfo.value is self._failure:
            return
        if call.excinfo.errisinstance(pytest.skip.Exception):
            call.excinfo = pytest.CallInfo.from_call(lambda: pytest.fail(errors, pytrace=False), call.when).excinfo
        else:
            # The test's own failure comes first. The race may well be its cause.
            item.add_report_section(call.when, "memlane", errors)

    def _end_stretch(self, name: str, budget: object = None) -> Answer:
        try:
            return self._checker.end_stretch(name, budget) if self._checker else {}
        except CheckerError:
            return {}  # It fails again at the end of the run, and that fails the session.

    def _end_run(self) -> None:
        checker, self._checker = self._checker, None
        try:
            if checker:
                self._summary.add_end(checker.end_run())
        except CheckerError as error:
            self._summary.errors.append(f"The check stopped early, so later tests were not checked: {error}")
            self._summary.has_findings = True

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

    def close(self) -> None:
        self._end_run()
        self._recording.close(keep=self._summary.has_findings)
