"""Runs a command under a plan, then prints the outcomes and leaves them beside the logs."""

from __future__ import annotations

import json
from pathlib import Path

from .child import run_child
from .errors import warn
from .options import Options
from .outcomes import RESULTS, best_results
from .plan import read_plan

WORDS = {"confirmed": "confirmed", "harmless": "harmless in this run", "not-reached": "not reached"}


def run_plan(path: Path, options: Options, environment: dict[str, str], run: str) -> int:
    plan = read_plan(path)
    folder = options.output.resolve()
    for_agent = folder / f".confirm-{run}"
    for_agent.write_text(plan.for_agent, encoding="utf-8", errors="replace")
    try:
        status = run_child(options.command, {**environment, "MEMLANE_CONFIRM": str(for_agent)})
    finally:
        for_agent.unlink()
    results = best_results(list(folder.glob(f"{for_agent.name}.*.attempts")), len(plan.findings))
    outcomes = []
    for index, (finding, title) in enumerate(plan.findings):
        outcome, detail = RESULTS[results[index]]
        outcomes.append({"finding": finding, "outcome": outcome, "detail": detail})
        warn("".join(filter(str.isprintable, f"{WORDS[outcome]}: {title}. {detail}")))
    content = {"memlaneOutcomes": 1, "recording": plan.recording, "outcomes": outcomes}
    (folder / f"{run}.outcomes").write_text(json.dumps(content, indent=2) + "\n")
    return status
