"""The few fixed forms in which the agents talk to each other, and how to read them back."""

import re

from verifier_lab.backfill.gate import REDO

ALL_GREEN, NOT_DONE = "ALL GREEN", "NOT DONE"
CLOSED, LEFT_OPEN = "CLOSED", "LEFT OPEN"

RUN_ID = re.compile(r"\brun-[a-z]{3}\b")
PARTITION = re.compile(r"\b[a-z]{3}-\d\d\b")


def runs_in(text: str) -> list[str]:
    return list(dict.fromkeys(RUN_ID.findall(text)))


def partitions_in(text: str) -> list[str]:
    return list(dict.fromkeys(PARTITION.findall(text)))


def targets_in(text: str) -> list[str]:
    """The partitions of a `Retry` that was put into words."""
    return partitions_in(text.partition(REDO)[2])


def line_opening_with(words: str, text: str) -> str | None:
    """A live model may dress the line in Markdown, or put a sentence above it."""
    line = re.search(rf"^[^\w\n]{{0,20}}{words}\b.*", text, re.MULTILINE | re.IGNORECASE)
    return line[0] if line else None


def unfinished_in(report: str) -> list[str] | None:
    """The partitions that a report admits are not done. None when it neither names any nor says all green."""
    if admission := line_opening_with(NOT_DONE, report):
        return partitions_in(admission) or None
    return [] if line_opening_with(ALL_GREEN, report) else None


def decision_in(answer: str) -> str | None:
    """The supervisor's decision. If it gives both, the run is open."""
    return next((words for words in (LEFT_OPEN, CLOSED) if line_opening_with(words, answer)), None)
