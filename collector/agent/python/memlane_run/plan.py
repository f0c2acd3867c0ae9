"""Reads the plan that `memlane confirm --plan` wrote, and puts it as the agent takes it."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .errors import RunnerError

MAX_PLAN_BYTES = 64 << 20
MAX_LIMIT_MS = 600_000


@dataclass
class Plan:
    recording: str
    # Each target's finding, and what to call it.
    findings: list[tuple[int, str]]
    for_agent: str


def number(value: object, below: int = 2**63) -> int:
    if not isinstance(value, int) or isinstance(value, bool) or not 0 <= value < below:
        raise ValueError("a number is out of range")
    return value


def line(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError("a text is missing")
    return value.replace("\n", " ")


def values_of(target: dict[str, Any]) -> list[str | int]:
    values: list[str | int] = []
    for site in (target["earlier"], target["later"] or {"name": "", "lines": "", "offset": 0}):
        values += [line(site["name"]), line(site["lines"]), number(site["offset"])]
    occurrences = [number(each) for each in target["occurrences"]]
    return [*values, number(target["size"]), number(target["access"]), len(occurrences), *occurrences]


def read_plan(path: Path) -> Plan:
    try:
        with path.open("rb") as file:
            plan = json.loads(file.read(MAX_PLAN_BYTES))
        if plan["memlanePlan"] != 1:
            raise RunnerError(f"{path}: the plan is from a newer Memlane; use that version's agent")
        targets = plan["targets"]
        values: list[str | int] = [number(plan["limitMs"], MAX_LIMIT_MS + 1), len(targets)]
        values += [value for target in targets for value in values_of(target)]
        findings = [(number(target["finding"]), line(target["title"])) for target in targets]
        return Plan(line(plan["recording"]), findings, "".join(f"{value}\n" for value in values))
    except OSError as error:
        raise RunnerError(f"{path}: cannot read the plan: {error.strerror}") from error
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise RunnerError(f"{path}: not a plan that `memlane confirm --plan` wrote, or over 64 MiB") from error
