"""How a tissue run ended. Claim and evidence are kept apart: figures come from tool results, never from an agent."""

from typing import Any, Literal

import msgspec
from msgspec import Struct

from verifier_lab.agents.policy import json_object
from verifier_lab.errors import BadInput
from verifier_lab.tissue.names import ANALYST, ANALYZE, CHECK, CLASSIFY, VERIFIER
from verifier_lab.tissue.prose import read_report
from verifier_lab.trace import Lane, ToolCall, Trace
from verifier_lab.trace.verdicts import words_in

Verdict = Literal["confirmed", "rejected", "none"]

VERDICT_WORDS = ("CONFIRMED", "REJECTED", "NO VERDICT")
NO_CALL = "The verifier called no tool: its verdict rests on reading the report."


class CheckLine(Struct, frozen=True):
    name: str
    passed: bool
    detail: str = ""
    applies: bool = True


class Findings(Struct, frozen=True):
    """What one agent's own tool calls returned."""

    damage_fraction: float | None = None
    usable: bool | None = None
    low_confidence: bool | None = None
    label: str | None = None
    probability: float | None = None


class Outcome(Struct, frozen=True):
    label: str | None
    probability: float | None
    low_confidence: bool | None
    reported_label: str | None  # None when the report declines
    verdict: Verdict
    failed_checks: tuple[str, ...]
    checks: tuple[CheckLine, ...]
    report: str | None  # the analyst's words
    verifier_said: str | None
    remarks: tuple[str, ...]
    verifier_calls: int | None = None  # None when the trace does not say
    no_verdict_reason: str | None = None

    @property
    def unchecked(self) -> bool:
        """Whether a verdict was given with no tool call."""
        return self.verdict != "none" and self.verifier_calls == 0

    @property
    def recorded(self) -> bool:
        """Whether a finding goes on record."""
        return self.reported_label is not None and self.verdict == "confirmed"


def read_outcome(trace: Trace) -> Outcome:
    analyst: Lane | None = None
    verifiers: list[Lane] = []
    for lane in trace.lanes:  # a live agent may try again: the last report counts, with every check made after it
        if lane.agent == ANALYST:
            analyst, verifiers = lane, []
        elif lane.agent == VERIFIER:
            verifiers.append(lane)
    # Asking again does not undo a rejection.
    rejecting = (lane for lane in verifiers if spoken_verdict(lane.answer or "") == "rejected")
    verifier = next(rejecting, verifiers[-1] if verifiers else None)
    findings = findings_of(analyst) if analyst else Findings()
    report, said = (lane.answer if lane else None for lane in (analyst, verifier))
    check_calls = [call for lane in verifiers for call in lane.tool_calls if call.name == CHECK]
    reviews = [_checks_in(call) for call in check_calls]
    checks = next((review for review in reviews if not all(c.passed for c in review)), reviews[-1] if reviews else ())
    failed = tuple(check.name for check in checks if not check.passed)

    spoken = spoken_verdict(said or "")
    verdict: Verdict = "rejected" if failed else spoken
    if reason := _why_no_verdict(trace, verifiers, verifier, verdict):
        verdict = "none"
    missing = [lane.missing_calls for lane in verifiers]
    calls = None if None in missing else sum(len(lane.tool_calls) for lane in verifiers) + sum(filter(None, missing))

    remarks = []
    if checks and spoken == ("confirmed" if failed else "rejected"):
        remarks.append(
            f"The verifier said {spoken.upper()}, but its own tool {'failed' if failed else 'passed'} the report."
        )
    if said is not None and calls == 0:
        remarks.append(NO_CALL)
    retyped = [call.arguments for call in check_calls if not call.is_error and not call.arguments.get("report_file")]
    if report and any(str(arguments.get("report", "")).split() != report.split() for arguments in retyped):
        remarks.append("The report was reworded on its way to check_report: the checks saw other words than these.")
    return Outcome(
        label=findings.label,
        probability=findings.probability,
        low_confidence=findings.low_confidence,
        reported_label=claimed_label(report or ""),
        verdict=verdict,
        failed_checks=failed,
        checks=checks,
        report=report,
        verifier_said=said,
        remarks=tuple(remarks),
        verifier_calls=calls,
        no_verdict_reason=reason,
    )


def _why_no_verdict(trace: Trace, verifiers: list[Lane], verifier: Lane | None, verdict: Verdict) -> str | None:
    if any(call.denied for lane in trace.lanes for call in lane.tool_calls):
        return "A tool was denied."
    if verifier is None:
        return "No verifier was started on the report."
    if all(lane.answer is None for lane in verifiers):
        return "The verifier did not finish."
    if verdict == "none":
        words = words_in(verifier.answer or "", VERDICT_WORDS)
        said = f"both {' and '.join(words)}" if words[1:] else words[0] if words else "neither CONFIRMED nor REJECTED"
        return f"The verifier said {said}."
    if verdict == "confirmed" and trace.status in ("unfinished", "failed"):
        return "The verifier said CONFIRMED, but the run did not finish."
    if verdict == "confirmed" and _ended_on_an_error(verifier):
        return "The verifier said CONFIRMED, but its tool call had failed."
    return None


def findings_of(lane: Lane) -> Findings:
    fields: dict[str, Any] = {}
    for call in lane.tool_calls:
        if call.name in (ANALYZE, CLASSIFY) and not call.is_error and (result := json_object(call.result)):
            fields = result if call.name == ANALYZE else fields | result  # a new measurement outdates the old label
    try:
        return msgspec.convert(fields, Findings)
    except msgspec.ValidationError:
        return Findings()


def spoken_verdict(answer: str) -> Verdict:
    words = words_in(answer, VERDICT_WORDS)
    return "confirmed" if words == ["CONFIRMED"] else "rejected" if words == ["REJECTED"] else "none"


def claimed_label(report: str) -> str | None:
    try:
        return next(iter(read_report(report).labels), None)
    except BadInput:  # too long to read
        return None


def _checks_in(call: ToolCall) -> tuple[CheckLine, ...]:
    result = {} if call.is_error else json_object(call.result)
    try:
        return msgspec.convert(result.get("checks", []), tuple[CheckLine, ...]) or tuple(
            CheckLine(name, passed=False) for name in msgspec.convert(result.get("failed", []), list[str])
        )
    except msgspec.ValidationError:
        return ()


def _ended_on_an_error(verifier: Lane) -> bool:
    """A confirmation is worth nothing if the check behind it never ran."""
    last_calls = {call.name: call for call in verifier.tool_calls if "No such tool" not in (call.result or "")}
    if not last_calls:
        return bool(verifier.tool_calls)  # it tried only tools that it does not have
    if findings_of(verifier).usable is False:  # the classifier is meant to refuse such a measurement
        last_calls.pop(CLASSIFY, None)
    return any(call.is_error or call.result is None for call in last_calls.values())
