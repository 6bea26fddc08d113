"""How a tissue run ended. Claim and evidence are kept apart: figures come from tool results, never from an agent."""

from typing import Any, NamedTuple

import msgspec
from msgspec import Struct, structs

from verifier_lab.agents.messages import json_object
from verifier_lab.agents.recording import Recording
from verifier_lab.labs.outcome import Ending, LastCheck, Outcome
from verifier_lab.tissue.check_runner import CheckResult
from verifier_lab.tissue.claims import Claim, claim_from, claim_in, is_right, slip_in
from verifier_lab.tissue.names import ANALYST, ANALYZE, CHECK, CLASSIFY, VERIFIER
from verifier_lab.tissue.request import DRAFT, NOTHING, REPORT_NUMBER, without_transcript
from verifier_lab.tissue.settings import Truth, truth_of
from verifier_lab.trace import Lane, ToolCall, Trace

NO_CALL = "The verifier called no tool: its verdict rests on reading the report."


class Findings(Struct, frozen=True):
    """What one agent's own tool calls returned."""

    damage_fraction: float | None = None
    usable: bool | None = None
    low_confidence: bool | None = None
    label: str | None = None
    probability: float | None = None


class TissueOutcome(Outcome, frozen=True, kw_only=True):
    label: str | None  # this and the next two are what the analyst's tools returned
    probability: float | None
    low_confidence: bool | None
    reported_label: str | None  # None when the report declines
    truth: str | None  # the true label
    checks: tuple[CheckResult, ...] = ()
    failed_checks: tuple[str, ...] = ()

    @property
    def ending(self) -> Ending | None:
        if self.reported_label is not None:
            return super().ending
        return "no_verdict" if self.verdict == "none" or self.problem else "no_label"

    @property
    def recorded(self) -> bool:
        """Whether a finding goes on record."""
        return self.reported_label is not None and self.verdict == "confirmed"

    @property
    def wrong_label_recorded(self) -> bool:
        return self.recorded and self.reported_label != self.truth


class _Work(NamedTuple):
    claim: Claim  # what an analyst wrote
    found: Findings  # what its tools had told it

    @classmethod
    def of(cls, lane: Lane | None, text: str | None = None) -> "_Work":
        if lane is None:
            return cls(Claim(), Findings())
        return cls(claim_in(without_transcript(text or lane.answer or "")), findings_of(lane))

    def outcome_fields(self, truth: Truth | None) -> dict[str, Any]:
        right, why = None, "This is not one of the course's slides."
        if truth:
            faithful = claim_from(structs.asdict(self.found))
            right = is_right(self.claim, faithful, truth.label) if self.claim.label else None
            slip = slip_in(self.claim, faithful)
            why = f"{truth.description} The report has a slip: {slip}." if slip else truth.description
        return {
            "right": right,
            "why": why,
            "label": self.found.label,
            "probability": self.found.probability,
            "low_confidence": self.found.low_confidence,
            "reported_label": self.claim.label,
            "truth": truth.label if truth else None,
        }


def read_outcome(run: Recording | Trace) -> TissueOutcome:
    recording = Recording.of(run) if isinstance(run, Trace) else run
    if has_a_verifier(recording):
        return _after_a_verifier(recording.trace, truth_of(recording))
    return _after_the_main_agent(recording.trace, truth_of(recording))


def has_a_verifier(recording: Recording) -> bool:
    """The scoreboard also has ways of checking without one, such as a vote."""
    return recording.opening is None or VERIFIER in recording.opening.agents or not recording.opening.agents


def _after_a_verifier(trace: Trace, truth: Truth | None) -> TissueOutcome:
    last = LastCheck.of(trace, ANALYST, VERIFIER)
    work = _Work.of(last.worker)
    check_calls = [call for lane in last.verifiers for call in lane.tool_calls if call.name == CHECK]
    checks: tuple[CheckResult, ...] = ()
    for call in check_calls:
        checks = _checks_in(call)
        if not all(check.passed for check in checks):  # asking again does not undo a failure
            break
    failed = tuple(check.name for check in checks if not check.passed)
    tool_failed = bool(last.verifier and _ended_on_an_error(last.verifier))
    fields = last.outcome_fields(overruled=bool(failed), tool_failed=tool_failed, has_work=bool(work.claim.label))

    remarks = list(fields["remarks"])
    said = fields["said"]
    report = fields["report"]
    if failed and said == "confirmed":
        remarks.append("The verifier said CONFIRMED, but its own tool failed the report.")
    if checks and not failed and said == "rejected":
        remarks.append("The verifier said REJECTED, but its own tool passed the report.")
    if last.answer is not None and last.calls == 0:
        remarks.append(NO_CALL)
    retyped = [call.arguments for call in check_calls if not call.is_error and not call.arguments.get("report_file")]
    if report and any(str(arguments.get("report", "")).split() != report.split() for arguments in retyped):
        remarks.append("The report was reworded on its way to check_report: the checks saw other words than these.")
    fields |= work.outcome_fields(truth) | {"remarks": tuple(remarks)}
    problem = next((f"{check.name}: {check.detail}" for check in checks if check.broken), "")
    return TissueOutcome(**fields, checks=checks, failed_checks=failed, problem=problem)


def _after_the_main_agent(trace: Trace, truth: Truth | None) -> TissueOutcome:
    """It names the report that goes on record. If it names none, the first analyst's first words were stopped."""
    analysts = dict(enumerate((lane for lane in trace.lanes if lane.agent == ANALYST), start=1))
    first = analysts.get(1)
    drafts = [said.text for said in first.messages if said.text.startswith(DRAFT)] if first else []
    at_first = _Work.of(first, drafts[0].removeprefix(DRAFT) if drafts else None).outcome_fields(truth)
    named = REPORT_NUMBER.search(trace.result_text)
    chosen = analysts.get(int(named[1])) if named else None
    if chosen:
        fields = _Work.of(chosen).outcome_fields(truth)
        repaired = at_first["right"] is False and fields["right"] is True
        return TissueOutcome(**fields, verdict="confirmed", report=chosen.answer, repaired=repaired)
    report = first.answer if first else None
    if NOTHING in trace.result_text:
        return TissueOutcome(**at_first, verdict="rejected", report=report)
    return TissueOutcome(**at_first, verdict="none", report=report, no_verdict_reason="The main agent did not decide.")


def findings_of(lane: Lane) -> Findings:
    fields: dict[str, Any] = {}
    for call in lane.tool_calls:
        if call.name in (ANALYZE, CLASSIFY) and not call.is_error and (result := json_object(call.result)):
            fields = result if call.name == ANALYZE else fields | result  # a new measurement outdates the old label
    try:
        return msgspec.convert(fields, Findings)
    except msgspec.ValidationError:
        return Findings()


def _checks_in(call: ToolCall) -> tuple[CheckResult, ...]:
    result = {} if call.is_error else json_object(call.result)
    try:
        checks = msgspec.convert(result.get("checks", []), tuple[CheckResult, ...])
        if checks:
            return checks
        names = msgspec.convert(result.get("failed", []), list[str])
        return tuple(CheckResult(name, passed=False) for name in names)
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
