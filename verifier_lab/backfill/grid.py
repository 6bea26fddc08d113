"""Every placement against every fault, and what each placement costs the supervisor. All of it is run, not stored."""

from collections.abc import Iterable
from typing import NamedTuple

import msgspec

from verifier_lab.agents.recording import Recording
from verifier_lab.agents.runs import Run
from verifier_lab.backfill.options import FAULTS, PLACEMENTS
from verifier_lab.backfill.outcome import BackfillOutcome, read_outcome
from verifier_lab.backfill.scenario import backfill
from verifier_lab.errors import LabError


class ContextSize(NamedTuple):
    placement: str
    workers: int
    characters: int


def play_cell(placement: str, fault: str, workers: int = 1) -> Recording:
    """One scripted run with the real tools. It is not saved."""
    recording = Run(backfill(placement, fault, workers), save=False).finish()
    if recording.fault:  # or a full disk would pass for a check that left the run open
        raise LabError(str(recording.fault))
    return recording


def grid() -> dict[tuple[str, str], BackfillOutcome]:
    return {
        (placement, fault): read_outcome(play_cell(placement, fault)) for placement in PLACEMENTS for fault in FAULTS
    }


def context_growth(fault: str = "empty_result", workers: Iterable[int] = (1, 2, 4, 8)) -> list[ContextSize]:
    """Each added worker brings 14 more partitions and the same fault, so every line rises. Compare the slopes."""
    counts = list(workers)
    return [
        ContextSize(placement, count, supervisor_context(play_cell(placement, fault, count)))
        for placement in PLACEMENTS
        for count in counts
    ]


def supervisor_context(recording: Recording) -> int:
    """The characters that the supervisor holds at the end: the request, its words, its calls and their results."""
    main = recording.trace.lanes[0]
    texts = [recording.opening.request if recording.opening else "", *(said.text for said in main.messages)]
    for call in main.tool_calls:
        texts += [call.name, msgspec.json.encode(call.arguments).decode(), call.result or ""]
    return sum(map(len, texts))
