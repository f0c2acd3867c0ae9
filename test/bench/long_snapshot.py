"""Writes a long PyTorch snapshot with known peaks: `long_snapshot.py EVENTS OUT.pickle`.

It repeats a training step of the plain.pickle fixture, so the peaks stay those of that run.
"""

import pickle
import sys
from pathlib import Path
from typing import Any

Entry = dict[str, Any]

SOURCE = Path(__file__).parent.parent / "fixtures/traces/pytorch/plain.pickle"


def longest_cycle(trace: list[Entry]) -> tuple[int, int]:
    """The longest run of entries that reserves nothing and ends with the live blocks that it started with."""
    live: set[tuple[int, int]] = set()
    first_seen: dict[frozenset[tuple[int, int]], int] = {}
    best = (0, 0)
    for end, entry in enumerate(trace, start=1):
        block = (entry.get("addr", 0), entry["size"])
        if entry["action"].startswith("segment"):
            first_seen.clear()
        elif entry["action"] == "alloc":
            live.add(block)
        elif entry["action"] == "free_completed":
            live.discard(block)
            start = first_seen.setdefault(frozenset(live), end)
            best = max(best, (start, end), key=lambda span: span[1] - span[0])
    return best


def lengthened(trace: list[Entry], events: int) -> list[Entry]:
    start, end = longest_cycle(trace)
    period = trace[end - 1]["time_us"] - trace[start - 1]["time_us"]
    repeats = max(0, events - len(trace)) // (end - start)
    entries = trace[:end]
    for n in range(1, repeats + 1):
        # Each entry gets a list of its own, or the pickle would share them and be unrealistically small.
        entries += [{**e, "time_us": e["time_us"] + n * period, "frames": list(e["frames"])} for e in trace[start:end]]
    return entries + [{**e, "time_us": e["time_us"] + repeats * period} for e in trace[end:]]


if __name__ == "__main__":
    snapshot = pickle.loads(SOURCE.read_bytes())
    snapshot["device_traces"][0] = lengthened(snapshot["device_traces"][0], int(sys.argv[1]))
    with open(sys.argv[2], "wb") as out:
        pickle.dump(snapshot, out, protocol=4)
