"""A run's audit as it is drawn in an export."""

import re

from verifier_lab.audit import Audit, AuditedCall, urgency
from verifier_lab.audit.auditing import FINDING_LABELS
from verifier_lab.audit.concerns import next_step
from verifier_lab.audit.verdict import ALL_WORDS
from verifier_lab.board.model import Review, ReviewedCall
from verifier_lab.privacy.names import agent_name, path_of_call, project_path, tool_name
from verifier_lab.trace import Trace

MAX_LOOKS = 200  # of one verifier; the counts cover them all
FINDINGS = tuple(FINDING_LABELS)
KINDS = {"independent": "new", "artifact": "the worker's output", "repeated": "repeated"}


def reviews(trace: Trace, audits: list[Audit], *, with_text: bool) -> list[Review]:
    """The worst first. The audit's own sentences can quote a command, so they are drawn only `with_text`."""
    project = trace.first_folder
    files = {path_of_call(call, project) for lane in trace.lanes for call in lane.tool_calls}
    drawn = []
    for each in sorted(audits, key=urgency):
        facts = [_counted(each), f"Its verdict: {verdict_word(each) or 'not stated'}."]
        if each.caveat:  # fixed phrases and counts
            facts.append(each.caveat)
        if each.unopened:
            facts.append(_unopened(each.unopened, project, files))
        if len(each.calls) > MAX_LOOKS:
            facts.append(f"The first {MAX_LOOKS} of {len(each.calls):,} calls are listed.")
        if with_text:
            facts += [each.sentence, f"It was handed {each.handed}."]
        looks = [_look(call, project, with_text=with_text) for call in each.calls[:MAX_LOOKS]]
        verifier = agent_name(each.checker.agent)
        worker = agent_name(each.worker.agent) if each.worker else "work done outside this trace"
        concerns = [f"{one.label}. {next_step(one.name, worker, verifier)}" for one in each.concerns]
        drawn.append(Review(verifier, worker, finding_in_words(each), concerns, facts, looks))
    return drawn


def finding_in_words(audit: Audit) -> str:
    return f"! {audit.label}" if audit.concerns else audit.label


def verdict_word(audit: Audit) -> str | None:
    return audit.verdict if re.fullmatch("|".join(ALL_WORDS), audit.verdict or "") else None


def _counted(audit: Audit) -> str:
    counts = [f"{KINDS[kind]}: {count:,}" for kind, count in audit.counts.items() if count]
    total = f"Calls: {len(audit.calls):,}"
    return f"{total} ({', '.join(counts)})." if counts else f"{total}."


def _unopened(paths: tuple[str, ...], project: str, files: set[str | None]) -> str:
    """The audit also finds paths in shell commands. That is a guess, so those are only counted."""
    relative = [project_path(path, project) for path in paths]
    named = [path for path in relative if path and path in files]
    if len(named) < len(paths):
        named.append(f"{len(paths) - len(named):,} not named here")
    return f"Changed by the worker and never opened: {', '.join(named)}."


def _look(judged: AuditedCall, project: str, *, with_text: bool) -> ReviewedCall:
    return ReviewedCall(
        tool=tool_name(judged.call.short_name),
        path=path_of_call(judged.call, project) or "",
        saw="cannot tell" if judged.in_doubt else KINDS.get(judged.kind or "", "no evidence"),
        reason=judged.reason if with_text else "",
    )
