"""A run's audit, and how it is drawn in an export."""

import re

from verifier_lab.agents.recording import Recording
from verifier_lab.agents.summary import Summary
from verifier_lab.audit import Audit, AuditedCall, Auditor, audit, urgency
from verifier_lab.audit.auditing import FINDING_LABELS, UNKNOWN_WORK
from verifier_lab.audit.concerns import concern_of
from verifier_lab.audit.verdict import ALL_WORDS
from verifier_lab.board.model import Review, ReviewedCall
from verifier_lab.privacy.names import agent_name, path_of_call, tool_name
from verifier_lab.trace import Trace

MAX_LOOKS = 200  # of one verifier; the counts cover them all
FINDINGS = tuple(FINDING_LABELS)
KINDS = {"independent": "new", "artifact": "the worker's output", "repeated": "repeated"}


def audits_of(recording: Recording, summary: Summary, auditor: Auditor | None = None) -> list[Audit]:
    """A scenario names its worker and verifier; for any other run they are proposed."""
    names = (summary.worker, summary.verifier) if summary.verifier else (None, None)
    if not set(filter(None, names)) <= {lane.agent for lane in recording.trace.lanes}:
        return []
    return audit(recording.trace, *names, auditor=auditor)


def reviews(trace: Trace, audits: list[Audit], *, with_text: bool) -> list[Review]:
    """The worst first. The audit's own sentences can quote a command, so they are drawn only `with_text`."""
    project = trace.first_folder
    drawn = []
    for each in sorted(audits, key=urgency):
        facts = [_counted(each)]
        if with_text:
            facts.append(each.quote)
        elif word := verdict_word(each):
            facts.append(f"Its verdict: {word}.")
        if each.caveat:  # fixed phrases and counts
            facts.append(each.caveat)
        if len(each.calls) > MAX_LOOKS:
            facts.append(f"The first {MAX_LOOKS} of {len(each.calls):,} calls are listed.")
        if with_text:
            facts += [each.sentence, f"It was handed {each.handed}."]
        looks = [_look(call, project, with_text=with_text) for call in each.calls[:MAX_LOOKS]]
        verifier = agent_name(each.checker.agent)
        worker = agent_name(each.worker.agent) if each.worker else UNKNOWN_WORK
        concern = concern_of(each.finding, worker, verifier) if each.concerns else None  # with names that may be shown
        concerns = [f"{concern.label}. {concern.next_step}"] if concern else []
        drawn.append(Review(verifier, worker, finding_in_words(each), concerns, facts, looks))
    return drawn


def finding_in_words(review: Audit) -> str:
    return f"! {review.label}" if review.concerns else review.label


def verdict_word(review: Audit) -> str | None:
    return review.verdict if re.fullmatch("|".join(ALL_WORDS), review.verdict or "") else None


def _counted(review: Audit) -> str:
    counts = [f"{KINDS[kind]}: {count:,}" for kind, count in review.counts.items() if count]
    total = f"Calls: {len(review.calls):,}"
    return f"{total} ({', '.join(counts)})." if counts else f"{total}."


def _look(judged: AuditedCall, project: str, *, with_text: bool) -> ReviewedCall:
    return ReviewedCall(
        tool=tool_name(judged.call.short_name),
        path=path_of_call(judged.call, project) or "",
        saw="cannot tell" if judged.in_doubt else KINDS.get(judged.kind or "", "no evidence"),
        reason=judged.reason if with_text else "",
    )
