"""Turns the agent's attempts into one outcome for each finding."""

from __future__ import annotations

from pathlib import Path

# What an attempt can come to, most telling first.
RESULTS = {
    "read-differed": ("confirmed", "The earlier side read other bytes than it would have in order."),
    "write-differed": ("confirmed", "The later side read or left other bytes than it would have in order."),
    "same": ("harmless", "The later side ran first, and the bytes were the same as in order."),
    "later-waited": ("not-reached", "The later side was queued, but did not run until the delay had ended."),
    "unchanged": ("not-reached", "Nothing changed the bytes while the earlier side was delayed."),
    "other-bytes": ("not-reached", "The two sides did not use the same bytes in this run."),
    "later-absent": ("not-reached", "The program did not come to the later side within the time limit."),
    "stream-busy": ("not-reached", "The earlier side's stream was busy for longer than the time limit."),
    "call-failed": ("not-reached", "The driver refused one side's call."),
    "cannot-delay": ("not-reached", "The agent could not run its kernel on this GPU."),
    "delayed": ("not-reached", "The program ended during the delay."),
    "seen": ("not-reached", "The earlier side ran, but not as often as in the recording."),
    "unseen": (
        "not-reached",
        "The earlier side never ran. The program failed first, or differs from the recorded one.",
    ),
}


def best_results(attempt_files: list[Path], targets: int) -> list[str]:
    """Each line of a file is a target's index, an occurrence and a result."""
    results = {str(index): {"unseen"} for index in range(targets)}
    for file in attempt_files:
        for attempt in file.read_text(errors="replace").splitlines():
            words = attempt.split()
            if len(words) == 3 and words[0] in results:
                results[words[0]].add(words[2])
    return [next(result for result in RESULTS if result in seen) for seen in results.values()]
