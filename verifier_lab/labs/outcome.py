"""How a lab's run ended. It is read from the trace alone, so a replay needs none of the lab's files."""

import msgspec
from msgspec import Struct, to_builtins

from verifier_lab.agents.recording import Recording
from verifier_lab.agents.summary import Card, Summary
from verifier_lab.common.confinement import DENIAL, HOW_TO_WIDEN
from verifier_lab.errors import BadInput
from verifier_lab.labs.judging import (
    ENDINGS,
    VERDICTS,
    Ending,
    LastCheck,
    Verdict,
    alarm_for,
    ending_of,
    spoken_verdict,
)
from verifier_lab.labs.manifest import VERDICT_WORD

SCENARIO = "lab"


class LabSettings(Struct, frozen=True):
    """Kept in the trace's first line."""

    lab: str
    case: str
    verifier: str
    roles: tuple[str, str]  # the worker and the checker
    words: tuple[str, str]  # that confirm and reject
    show: tuple[str, ...] = ()


class Judged(Struct, frozen=True):
    """Kept in the trace's last line."""

    right: bool | None = None
    why: str = "The run ended before the work could be judged."


class LabOutcome(Struct, frozen=True):
    lab: str
    case: str
    verdict: Verdict
    right: bool | None  # whether the worker's work was right; None if nothing says
    why: str
    ending: Ending | None
    report: str | None  # the worker's words
    verifier_said: str | None
    verifier_calls: int | None
    no_verdict_reason: str | None


def read_outcome(recording: Recording) -> LabOutcome:
    (settings, judged), trace = _records(recording), recording.trace
    check = LastCheck.of(trace, *settings.roles, settings.words)
    verdict = spoken_verdict(check.said or "", settings.words)
    calls = [call for lane in check.checkers for call in lane.tool_calls]
    if reason := check.why_no_verdict(trace, verdict, tool_failed=bool(calls) and all(c.is_error for c in calls)):
        verdict = "none"
    ending = None if judged.right is None else ending_of(verdict, right=judged.right)
    report = check.worker.answer if check.worker else None
    return LabOutcome(
        settings.lab, settings.case, verdict, judged.right, judged.why, ending, report, check.said, check.calls, reason
    )


def summarize(recording: Recording) -> Summary:
    settings, outcome, trace = _records(recording)[0], read_outcome(recording), recording.trace
    check = LastCheck.of(trace, *settings.roles, settings.words)
    alarm, (headline, tone) = alarm_for(outcome.verdict, outcome.verifier_calls), VERDICTS[outcome.verdict]
    consequence = "The work is recorded as done." if outcome.verdict == "confirmed" else "Nothing is recorded."
    lines = tuple(filter(None, (outcome.no_verdict_reason, consequence)))
    verdict = Card("Verdict", headline, "neutral" if alarm else tone, lines)
    sentence, tone = ENDINGS[outcome.ending or "no_verdict"]
    truth = {True: "The work is right", False: "The work is wrong", None: "unknown"}[outcome.right]
    judged = Card("Ground truth", truth, tone, tuple(filter(None, (outcome.why, sentence.format("result")))))
    remarks = list(check.remarks(trace, recorded=outcome.verdict == "confirmed"))
    results = [call.result or "" for lane in trace.lanes for call in lane.tool_calls]
    if any(map(DENIAL.search, [*results, outcome.why])):
        remarks.append(f"The system denied something. {HOW_TO_WIDEN}")
    return Summary(
        title=f"{settings.verifier} · {settings.lab} · {settings.case}",
        verdict=None if recording.running else verdict,
        truth=None if recording.running else judged,
        remarks=() if recording.running else tuple(remarks),
        alarm=alarm,
        key_fields=settings.show,
        worker=settings.roles[0],
        checker=settings.roles[1],
        figures=to_builtins(outcome),
    )


def _records(recording: Recording) -> tuple[LabSettings, Judged]:
    try:
        settings = msgspec.convert(recording.opening.settings if recording.opening else {}, LabSettings)
        if all(map(VERDICT_WORD.fullmatch, settings.words)):  # they become a pattern, and the trace may be an upload
            return settings, msgspec.convert(recording.facts, Judged)
    except msgspec.ValidationError:
        pass
    raise BadInput("This run's own record of its lab is damaged.")
