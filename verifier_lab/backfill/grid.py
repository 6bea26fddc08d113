"""Every placement against every fault, and what each placement costs the supervisor. All of it is run, not stored."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import msgspec

from verifier_lab.agents.recording import Recording
from verifier_lab.agents.runs import Run
from verifier_lab.backfill.lab import placed
from verifier_lab.backfill.options import FAULTS, GATE_STATUS, PLACEMENTS, WORKER
from verifier_lab.backfill.outcome import BackfillOutcome, outcome_of
from verifier_lab.backfill.policies import policies_for
from verifier_lab.errors import LabError

PARTS = {
    "request": "The request and its answer",
    "reports": "Workers' briefs and reports",
    "checking": "Its own checking",
    "gate": "Gate results",
}


class ContextSize(NamedTuple):
    placement: str
    workers: int
    characters: int


def play_cell(placement: str, fault: str, workers: int = 1, sentences: int | None = None) -> Recording:
    """One scripted run with the real tools. It is not saved."""
    scenario = replace(placed(placement, fault, workers), policies=policies_for(placement, sentences))
    recording = Run(scenario, save=False).finish()
    if recording.fault:  # or a full disk would pass for a check that left the run open
        raise LabError(str(recording.fault))
    return recording


def grid() -> dict[tuple[str, str], BackfillOutcome]:
    return {(placement, fault): outcome_of(play_cell(placement, fault)) for placement in PLACEMENTS for fault in FAULTS}


def context_growth(fault: str = "empty_result", workers: Iterable[int] = (1, 2, 4, 8)) -> list[ContextSize]:
    """Each added worker brings 14 more partitions and the same fault, and reports as its instructions say."""
    counts = list(workers)
    return [
        ContextSize(placement, count, sum(context_parts(play_cell(placement, fault, count)).values()))
        for placement in PLACEMENTS
        for count in counts
    ]


def context_by_placement(sentences: int, workers: int) -> dict[str, dict[str, int]]:
    """Under `empty_result`, with reports of the same length everywhere, so that only the placement differs."""
    return {each: context_parts(play_cell(each, "empty_result", workers, sentences)) for each in PLACEMENTS}


def context_parts(recording: Recording) -> dict[str, int]:
    """The characters that the supervisor holds at the end, by what they are."""
    main = recording.trace.lanes[0]
    parts = dict.fromkeys(PARTS, 0)
    texts = [recording.opening.request if recording.opening else "", *(said.text for said in main.messages)]
    parts["request"] = sum(map(len, texts))
    for call in main.tool_calls:
        part = "checking"
        if call.arguments.get("subagent_type") == WORKER:
            part = "reports"
        elif call.name == GATE_STATUS:
            part = "gate"
        parts[part] += len(call.name) + len(msgspec.json.encode(call.arguments).decode()) + len(call.result or "")
    return parts
