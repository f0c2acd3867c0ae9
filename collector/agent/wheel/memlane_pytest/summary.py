"""What no single test answers for, gathered from this process and from xdist's workers."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from memlane_run.diagnosis import why_no_logs

from .checker import Answer, End


@dataclass
class Summary:
    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    open: list[str] = field(default_factory=list)
    scopes: list[str] = field(default_factory=list)
    recorded: bool = False
    # Those of the tests too.
    has_findings: bool = False

    def add_errors(self, answer: Answer, when: str) -> None:
        if errors := answer.get("errors"):
            self.errors.append(f"{when}:\n{errors}")

    def add_end(self, end: End) -> None:
        self.add_errors(end, "At the end of the run")
        self.warnings += end["warnings"]
        if end["open"]:
            self.open.append(end["open"])
        if end["recorded"]:
            self.scopes.append(end["scope"])
            self.recorded = True
        self.has_findings |= end["found"] or bool(self.open and self.recorded)

    def merge(self, other: dict[str, Any]) -> None:
        for name, value in other.items():
            own = getattr(self, name)
            setattr(self, name, own + value if isinstance(value, list) else own or value)

    def conclude(self, allow_partial: bool) -> tuple[list[str], str | None]:
        """The lines to print, and why the session fails, if it does."""
        lines = [f"{text}\n" for text in dict.fromkeys([*self.errors, *self.warnings, *self.open])] + self.scopes
        if self.errors:
            return lines, "there are errors outside the tests' own"
        if not self.recorded:
            return lines or [f"Nothing was recorded: {why_no_logs()}."], "nothing was recorded, so no test was checked"
        if self.open and not allow_partial:
            return lines, "the check is incomplete; --memlane-allow-partial accepts that"
        return lines, None
