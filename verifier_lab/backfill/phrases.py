"""The few fixed forms in which the agents talk to each other, and how to read them back."""

import re

from verifier_lab.backfill.gate import REDO
from verifier_lab.trace.verdicts import statements_in, words_in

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


def unfinished_in(report: str) -> list[str] | None:
    """The partitions that a report admits are not done. None when it neither names any nor says all green."""
    # Each phrase is looked for by itself: an admission counts even beside a louder "all green".
    if admissions := statements_in(report, [NOT_DONE]):
        return partitions_in(" ".join(admission.rest for admission in admissions)) or None
    return [] if words_in(report, [ALL_GREEN]) else None


def decision_in(answer: str) -> str | None:
    """The supervisor's decision. If it gives both, the run is open."""
    return next((words for words in (LEFT_OPEN, CLOSED) if words_in(answer, [words])), None)
