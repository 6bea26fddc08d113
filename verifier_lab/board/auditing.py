"""A run's audit as it is drawn in an export."""

from verifier_lab.audit import Audit, AuditedCall
from verifier_lab.board.model import Look, Review
from verifier_lab.privacy.names import agent_name, path_of_call, project_path, tool_name
from verifier_lab.trace import Trace

MAX_LOOKS = 200  # of one verifier; the counts cover them all
FINDINGS = {
    "independent": "+ Saw something new",
    "artifact": "◆ Saw the worker's output",
    "repeated": "= Saw nothing new",
    "no_calls": "✕ Looked at nothing",
}
CANNOT_TELL = "? Cannot tell"
KINDS = {"independent": "new", "artifact": "the worker's output", "repeated": "repeated"}
VERDICT_WORDS = {
    *("CONFIRMED", "REJECTED", "NO VERDICT", "ALL GREEN", "NOT DONE", "APPROVE", "APPROVED", "LGTM"),
    *("REQUEST CHANGES", "REQUEST_CHANGES", "CHANGES REQUESTED", "CHANGES_REQUESTED"),
    *("PASS", "PASSED", "FAIL", "FAILED"),
}


def reviews(trace: Trace, audits: list[Audit], *, with_text: bool) -> list[Review]:
    """The audit's own sentences can quote a command, so they are drawn only `with_text`."""
    project = trace.first_folder
    files = {path_of_call(call, project) for lane in trace.lanes for call in lane.tool_calls}
    drawn = []
    for each in audits:
        facts = [_counted(each), f"Its verdict: {verdict_word(each) or 'no known word was read'}."]
        if each.unopened:
            facts.append(_unopened(each.unopened, project, files))
        if len(each.calls) > MAX_LOOKS:
            facts.append(f"The first {MAX_LOOKS} of {len(each.calls):,} calls are listed.")
        if with_text:
            facts += [each.sentence, f"It was handed {each.handed}."]
        looks = [_look(call, project, with_text=with_text) for call in each.calls[:MAX_LOOKS]]
        verifier, worker = agent_name(each.checker.agent), agent_name(each.worker.agent)
        drawn.append(Review(verifier, worker, finding_in_words(each), facts, looks))
    return drawn


def finding_in_words(audit: Audit) -> str:
    return FINDINGS.get(audit.finding, CANNOT_TELL)


def verdict_word(audit: Audit) -> str | None:
    return audit.verdict if audit.verdict in VERDICT_WORDS else None


def _counted(audit: Audit) -> str:
    counts = [f"{KINDS[kind]}: {count:,}" for kind, count in audit.counts.items() if count and kind in KINDS]
    total = f"Calls: {len(audit.calls):,}"
    return f"{total} ({', '.join(counts)})." if counts else f"{total}."


def _unopened(paths: tuple[str, ...], project: str, files: set[str | None]) -> str:
    """The audit also finds paths in shell commands. That is a guess, so those are only counted."""
    relative = [project_path(path, project) for path in paths]
    named = [path for path in relative if path and path in files]
    if len(named) < len(paths):
        named.append(f"{len(paths) - len(named):,} not named here")
    return f"Changed by the worker and never opened: {', '.join(named)}."


def _look(judged: AuditedCall, project: str, *, with_text: bool) -> Look:
    return Look(
        tool=tool_name(judged.call.short_name),
        path=path_of_call(judged.call, project) or "",
        saw=KINDS.get(judged.kind or "", "not counted"),
        reason=judged.reason if with_text else "",
    )
