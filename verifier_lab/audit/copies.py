"""A session that was saved twice, or resumed, holds the same review in several files. It counts once."""

from collections import defaultdict
from collections.abc import Hashable
from typing import NamedTuple

from verifier_lab.audit.auditing import Audit
from verifier_lab.trace import Lane


class AuditInFile(NamedTuple):
    file: str
    audit: Audit
    started: float | None  # the time at which the verifier was started, if the trace says
    also_in: tuple[str, ...] = ()


def without_copies(reviews: list[AuditInFile]) -> list[AuditInFile]:
    """Of the copies of one review, the one whose file holds most of it."""
    copies: dict[Hashable, list[AuditInFile]] = defaultdict(list)
    for review in reviews:
        copies[_identity(review)].append(review)
    kept = []
    for same in copies.values():
        fullest = max(same, key=_fullness)
        kept.append(fullest._replace(also_in=tuple(each.file for each in same if each is not fullest)))
    return kept


def _identity(review: AuditInFile) -> Hashable:
    """An id alone is not enough, since scripts and some servers number their calls afresh in each run."""
    verifier, worker = review.audit.checker, review.audit.worker
    if review.started is not None:
        return verifier.id, verifier.prompt, review.started
    return verifier.id, verifier.prompt, verifier.answer, _contents(verifier), _contents(worker, verifier)


def _contents(lane: Lane | None, until: Lane | None = None) -> int:
    if lane is None:
        return 0
    calls = []
    for call in lane.tool_calls:
        if until and call.id == until.id:  # the main agent goes on working in a later copy
            break
        calls.append((call.id, call.name, repr(call.arguments), call.result))
    return hash(tuple(calls))


def _fullness(review: AuditInFile) -> tuple[bool, int, int]:
    verifier, worker = review.audit.checker, review.audit.worker
    return verifier.answer is not None, len(review.audit.calls), len(worker.tool_calls) if worker else 0
