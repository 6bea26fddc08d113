"""The audit of a verifier and its worker: the kind of each call, the verdict, and the concerns."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any, Literal

from msgspec import Struct

from verifier_lab.audit.auditor import KINDS, AuditedCall, Auditor, Kind, doubt
from verifier_lab.audit.concerns import Concern, concern_of
from verifier_lab.audit.handed import Handed, handed_to
from verifier_lab.audit.opened import Opened
from verifier_lab.audit.pairs import Pair, find_pairs, require_named
from verifier_lab.audit.verdict import Stance, stance_of, verdict_in
from verifier_lab.common.text import counted
from verifier_lab.trace import Lane, ToolCall, Trace

PairFinding = Literal["independent", "artifact", "repeated", "no_calls", "unknown"]
FINDING_LABELS: dict[PairFinding, str] = {
    "independent": "Saw something new",
    "artifact": "Saw the work",
    "repeated": "Saw nothing new",
    "no_calls": "Looked at nothing",
    "unknown": "Cannot tell",
}
STANCE_ORDER: tuple[Stance, ...] = ("approves", "not read", "rejects")  # a poor approval lets wrong work through
UNKNOWN_WORK = "work whose author is not known"
LINES_QUOTED = 3


class Audit(Struct, frozen=True):
    worker: Lane | None  # None where the trace does not show who did the work
    checker: Lane
    finding: PairFinding
    calls: list[AuditedCall]
    handed: Handed
    unopened: tuple[str, ...] | None  # files that the worker changed; None where the trace cannot tell
    verdict: str | None  # the verifier's own word, if it gave exactly one that is known
    verdict_lines: list[str]  # the lines of its answer that hold its verdict
    caveat: str = ""  # what the trace does not hold
    concerns: list[Concern] = []  # one at most, since each follows from the finding

    @property
    def counts(self) -> dict[Kind, int]:
        kinds = [call.kind for call in self.calls]
        return {kind: kinds.count(kind) for kind in KINDS}

    @property
    def worker_agent(self) -> str | None:
        return _name_of(self.worker) if self.worker else None

    @property
    def label(self) -> str:
        """Its concern, or else what it saw. It holds no text of the trace."""
        if self.concerns:
            return self.concerns[0].label
        return FINDING_LABELS["unknown" if _is_unfinished(self.checker) else self.finding]

    @property
    def telling_calls(self) -> list[ToolCall]:
        """Those that show its finding."""
        return [each.call for each in self.calls if self.finding in (each.kind, "no_calls")]

    @property
    def quote(self) -> str:
        """A sentence that gives its verdict in its own words."""
        if not self.verdict_lines:
            return "The audit found no line that is marked as its verdict." if self.checker.answer else ""
        quoted = " … ".join(f"“{line}”" for line in self.verdict_lines[-LINES_QUOTED:])
        others = len(self.verdict_lines) - LINES_QUOTED
        return f"It wrote, after {counted(others, 'such line')}: {quoted}" if others > 0 else f"It wrote: {quoted}"

    @property
    def sentence(self) -> str:
        worker = self.worker_agent or "its author"
        named = "; ".join(
            list(dict.fromkeys(f"{c.short_name}({', '.join(c.arguments)})" for c in self.telling_calls))[:3]
        )
        return {
            "independent": f"Looked at what {worker} had not: {named}.",
            "artifact": f"Looked at what {worker} made: {named}.",
            "repeated": f"Looked at nothing new: every call repeats one of {worker}'s.",
            "no_calls": f"Looked at nothing: {'no call showed it anything' if self.calls else 'it called no tool'}.",
            "unknown": f"The trace cannot tell what it looked at. {self.caveat}",
        }[self.finding]


def audit(
    trace: Trace, worker: str | None = None, checker: str | None = None, *, auditor: Auditor | None = None
) -> list[Audit]:
    """Audit each verifier of a trace, in order. Without names, the pairs are proposed as `HOW_CHOSEN` says."""
    require_named(trace.lanes, worker, checker)
    auditor = auditor or Auditor(trace)
    return [_audit_pair(auditor, pair) for pair in find_pairs(auditor, worker, checker)]


def other_subagents(trace: Trace, audits: list[Audit]) -> list[Lane]:
    """Those that are in no pair. The user may know one of them to be a verifier."""
    paired = {lane.id for each in audits for lane in (each.worker, each.checker) if lane}
    return [lane for lane in trace.lanes[1:] if lane.id not in paired]


def urgency(review: Audit) -> tuple[int, bool]:
    """A key to sort by: reviews with a concern first, approvals before rejections, then those that saw nothing."""
    if not review.concerns:
        return len(STANCE_ORDER), False
    return STANCE_ORDER.index(stance_of(review.verdict)), review.finding != "no_calls"


def headline(audits: list[Audit]) -> str:
    """It holds no text of the trace."""
    if not audits:
        return "No review was found."
    concerning = sum(bool(each.concerns) for each in audits)
    unclear = sum(not each.concerns and each.label == FINDING_LABELS["unknown"] for each in audits)
    reviews = counted(len(audits), "review")
    if unclear == len(audits):
        return f"The trace cannot tell whether {reviews} {'deserves' if unclear == 1 else 'deserve'} a look."
    if concerning:
        found = f"{concerning:,} of {reviews} {'deserves' if concerning == 1 else 'deserve'} a look."
    else:
        found = f"No concern was found in {reviews}."
    return f"{found} For {unclear:,}, the trace cannot tell." if unclear else found


def tally(counts: dict[str, int]) -> str:
    """One field of `totals`, in words."""
    return ", ".join(f"{count} {name}" for name, count in counts.items()) or "none"


def totals(audits: Iterable[Audit]) -> list[dict[str, Any]]:
    """For each verifier by name, how often it had each finding and concern, and gave each verdict."""
    by_verifier = defaultdict(list)
    for each in audits:
        by_verifier[_name_of(each.checker)].append(each)
    return [
        {
            "checker_agent": name,
            "pairs": len(own),
            "findings": dict(Counter(each.finding for each in own)),
            "verdicts": dict(Counter(each.verdict or "not read" for each in own)),
            "concerns": dict(Counter(one.name for each in own for one in each.concerns)),
        }
        for name, own in by_verifier.items()
    ]


def _audit_pair(auditor: Auditor, pair: Pair) -> Audit:
    worker, verifier = pair.worker, pair.verifier
    seen = auditor.evidence(worker, verifier) if worker else None
    name = _name_of(worker) if worker else ""
    calls = [auditor.classify(call, seen, name) for call in auditor.calls_of(verifier)]
    worker_lacks = _lacking(auditor.team(worker, without=verifier)) if worker else ""
    verifier_lacks = _lacking(auditor.team(verifier))
    if worker_lacks:  # what looks new may be among the calls that are missing
        reason = f"{name}'s calls are not all in this file."
        calls = [doubt(each.call, reason) if each.kind == "independent" else each for each in calls]
    finding = _finding(calls, some_are_missing=bool(verifier_lacks))
    unopened = None
    if worker and not worker_lacks and not verifier_lacks:
        unopened = _unopened(auditor, pair)
    # What it has not done yet, or what is not in the file, is not held against it.
    is_whole = not verifier_lacks and not _is_unfinished(verifier)
    concern = concern_of(finding, name, _name_of(verifier)) if is_whole else None
    verdict = verdict_in(verifier.answer or "")
    return Audit(
        worker=worker,
        checker=verifier,
        finding=finding,
        calls=calls,
        handed=handed_to(verifier, worker, [*pair.changed, *seen.returned.as_spelled]) if worker and seen else Handed(),
        unopened=unopened,
        verdict=verdict.word,
        verdict_lines=verdict.lines,
        caveat=_caveat(pair, worker_lacks, verifier_lacks),
        concerns=[concern] if concern else [],
    )


def _finding(calls: list[AuditedCall], *, some_are_missing: bool) -> PairFinding:
    kinds = {each.kind for each in calls}
    if "independent" in kinds:
        return "independent"
    if some_are_missing:
        return "unknown"
    if "artifact" in kinds:
        return "artifact"
    if any(each.in_doubt for each in calls):
        return "unknown"
    return "repeated" if "repeated" in kinds else "no_calls"


def _unopened(auditor: Auditor, pair: Pair) -> tuple[str, ...] | None:
    if not pair.changed:
        return ()
    opened = Opened(auditor, pair.verifier)
    unopened = tuple(path for path in pair.changed if not opened.has(path))
    return unopened if opened.is_complete or not unopened else None


def _caveat(pair: Pair, worker_lacks: str, verifier_lacks: str) -> str:
    caveats = []
    if pair.worker is None:
        caveats.append("The trace does not show who did the work.")
    if worker_lacks:
        caveats.append(f"The worker: {worker_lacks}.")
    if verifier_lacks:
        caveats.append(f"The verifier: {verifier_lacks}.")
    if _is_unfinished(pair.verifier):
        caveats.append("The verifier's answer is not in this trace, so it may not have finished.")
    return " ".join(caveats)


def _lacking(team: list[Lane]) -> str:
    missing = [lane.missing_calls for lane in team]
    if None in missing:
        return "its calls are not in this file"
    count = sum(filter(None, missing))
    return f"{counted(count, 'call')}, not in this file" if count else ""


def _is_unfinished(verifier: Lane) -> bool:
    return verifier.id is not None and verifier.answer is None


def _name_of(lane: Lane) -> str:
    return lane.agent or "subagent"
