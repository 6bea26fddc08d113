"""How a tissue run ended. Claim and evidence are kept apart: figures come from tool results, never from an agent."""

from typing import Any

import msgspec
from msgspec import Struct

from verifier_lab.agents.policy import json_object
from verifier_lab.labs.judging import LastCheck, Verdict, spoken_verdict
from verifier_lab.tissue.claims import claim_in
from verifier_lab.tissue.names import ANALYST, ANALYZE, CHECK, CLASSIFY, VERIFIER
from verifier_lab.trace import Lane, ToolCall, Trace

NO_CALL = "The verifier called no tool: its verdict rests on reading the report."


class CheckLine(Struct, frozen=True):
    name: str
    passed: bool
    detail: str = ""
    applies: bool = True
    broken: bool = False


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
    last = LastCheck.of(trace, ANALYST, VERIFIER)
    findings = findings_of(last.worker) if last.worker else Findings()
    report, said, calls = last.worker.answer if last.worker else None, last.said, last.calls
    check_calls = [call for lane in last.checkers for call in lane.tool_calls if call.name == CHECK]
    reviews = [_checks_in(call) for call in check_calls]
    checks = next((review for review in reviews if not all(c.passed for c in review)), reviews[-1] if reviews else ())
    failed = tuple(check.name for check in checks if not check.passed)

    spoken = spoken_verdict(said or "")
    verdict: Verdict = "rejected" if failed else spoken
    tool_failed = bool(last.checker and _ended_on_an_error(last.checker))
    if reason := last.why_no_verdict(trace, verdict, tool_failed=tool_failed):
        verdict = "none"

    reported_label = claimed_label(report or "")
    remarks = list(last.remarks(trace, recorded=reported_label is not None and verdict == "confirmed"))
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
        reported_label=reported_label,
        verdict=verdict,
        failed_checks=failed,
        checks=checks,
        report=report,
        verifier_said=said,
        remarks=tuple(remarks),
        verifier_calls=calls,
        no_verdict_reason=reason,
    )


def findings_of(lane: Lane) -> Findings:
    fields: dict[str, Any] = {}
    for call in lane.tool_calls:
        if call.name in (ANALYZE, CLASSIFY) and not call.is_error and (result := json_object(call.result)):
            fields = result if call.name == ANALYZE else fields | result  # a new measurement outdates the old label
    try:
        return msgspec.convert(fields, Findings)
    except msgspec.ValidationError:
        return Findings()


def claimed_label(report: str) -> str | None:
    return claim_in(report).label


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
