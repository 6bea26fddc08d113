"""Which runs are the course's own: those that say, word for word, what a run that shipped with it says.

A run's name, its folder and its labels prove nothing, since a student's run can have the same ones.
"""

import hashlib
import json
from functools import cache
from pathlib import Path

import msgspec

from verifier_lab.agents.recording import Recording
from verifier_lab.trace import Lane

FINGERPRINTS = Path(__file__).with_name("course_runs.json")  # `python -m tests.course_runs` writes it


def is_course_run(recording: Recording) -> bool:
    if recording.opening is None or recording.closing is None:
        return False
    return fingerprint(recording) in _shipped_fingerprints()


def fingerprint(recording: Recording) -> str:
    """Ids and times are left out, so a scripted run that repeats a shipped one has the same fingerprint."""
    trace, opening = recording.trace, recording.opening
    assert opening is not None
    words = [
        [opening.scenario, opening.request, opening.settings, opening.agents, opening.casting, recording.closing],
        [trace.model, trace.problems, list(trace.notes())],
        [_words_of(lane) for lane in trace.lanes],
    ]
    return hashlib.sha256(msgspec.json.encode(words, order="sorted")).hexdigest()


def _words_of(lane: Lane) -> list[object]:
    calls = [(call.name, call.arguments, call.result) for call in lane.tool_calls]
    said = [message.text for message in (*lane.messages, *lane.thinking)]
    return [lane.agent, lane.description, lane.prompt, lane.answer, calls, said]


@cache
def _shipped_fingerprints() -> frozenset[str]:
    return frozenset(json.loads(FINGERPRINTS.read_text(encoding="utf-8")).values())
