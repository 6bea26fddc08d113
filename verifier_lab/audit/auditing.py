"""The audit of a checker and its worker: the kind of each call, what it was handed, and what it never opened."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from operator import attrgetter
from typing import Any, Literal

from msgspec import Struct

from verifier_lab.audit.evidence import CallsByFile, Evidence
from verifier_lab.audit.judging import KINDS, AuditedCall, Judge, Kind
from verifier_lab.audit.pairs import find_pairs, require_named
from verifier_lab.trace import Lane, Trace
from verifier_lab.trace.verdicts import words_in

PairFinding = Literal["independent", "artifact", "repeated", "no_calls", "unknown"]

VERDICT_WORDS = (
    *("CONFIRMED", "REJECTED", "NO VERDICT", "ALL GREEN", "NOT DONE"),
    *("APPROVED?", "REQUEST[ _]CHANGES", "CHANGES[ _]REQUESTED", "LGTM", "PASS(?:ED)?", "FAIL(?:ED)?"),
)
PHRASE_WORDS = 4  # a text was handed over if half of its runs of this many words are in the checker's prompt
MAX_WORDS = 400  # of a text, enough to tell


class Handed(Struct, frozen=True):
    """What the checker's prompt holds word for word. A retelling is not recognised."""

    words: bool  # the worker's answer
    paths: tuple[str, ...]  # of files that the worker made
    goal: bool  # what the worker was asked

    def __str__(self) -> str:
        paths = f"the path{'s' * (len(self.paths) > 1)} of {len(self.paths)} of its files"
        parts = [text for text, given in (("the worker's words", self.words), (paths, self.paths)) if given]
        return ", ".join(parts + ["the worker's goal"] * self.goal) or "nothing of the worker's, word for word"


class Audit(Struct, frozen=True):
    worker: Lane
    checker: Lane
    finding: PairFinding
    calls: list[AuditedCall]
    handed: Handed
    unopened: tuple[str, ...] | None  # files that the worker changed; None where the trace cannot tell
    verdict: str | None  # the checker's own word, if it gave exactly one that is known
    caveat: str = ""  # what the trace does not hold

    @property
    def counts(self) -> dict[Kind, int]:
        kinds = Counter(call.kind for call in self.calls)
        return {kind: kinds[kind] for kind in KINDS}

    @property
    def sentence(self) -> str:
        worker = self.worker.agent or "the worker"
        telling = (each.call for each in self.calls if each.kind == self.finding)
        named = "; ".join(list(dict.fromkeys(f"{c.short_name}({', '.join(c.arguments)})" for c in telling))[:3])
        return {
            "independent": f"Looked at what {worker} had not: {named}.",
            "artifact": f"Looked at what {worker} made: {named}.",
            "repeated": f"Looked at nothing new: every call repeats one of {worker}'s.",
            "no_calls": f"Looked at nothing: {'no call showed it anything' if self.calls else 'it called no tool'}.",
            "unknown": f"The trace cannot tell what it looked at. {self.caveat}",
        }[self.finding]


def audit(
    trace: Trace, worker: str | None = None, checker: str | None = None, *, judge: Judge | None = None
) -> list[Audit]:
    """Audit each checker of a trace. Without names, the pairs are proposed as `HOW_CHOSEN` says."""
    require_named(trace.lanes, worker, checker)
    judge = judge or Judge(trace)
    return [_audit_pair(judge, *pair) for pair in find_pairs(judge, worker, checker)]


def totals(audits: Iterable[Audit]) -> list[dict[str, Any]]:
    """For each checker by name, how often it had each finding and gave each verdict."""
    by_checker = defaultdict(list)
    for each in audits:
        by_checker[each.checker.agent or "subagent"].append(each)
    return [
        {
            "checker_agent": name,
            "pairs": len(own),
            "findings": dict(Counter(each.finding for each in own)),
            "verdicts": dict(Counter(each.verdict or "not read" for each in own)),
        }
        for name, own in by_checker.items()
    ]


def _audit_pair(judge: Judge, worker: Lane, checker: Lane) -> Audit:
    seen, name, team = judge.evidence(worker, checker), worker.agent or "the worker", judge.team(checker)
    own = sorted((call for lane in team for call in lane.tool_calls), key=attrgetter("line"))
    calls = [judge.judge(call, seen, name) for call in own]
    worker_lacks, checker_lacks = _lacking(judge.team(worker, without=checker)), _lacking(team)
    if worker_lacks:  # what looks new may be among the calls that are missing
        doubt = f"Not known: {name}'s calls are not all in this file."
        calls = [AuditedCall(each.call, None, doubt) if each.kind == "independent" else each for each in calls]
    kinds = {each.kind for each in calls}
    finding: PairFinding = next((kind for kind in reversed(KINDS) if kind in kinds), "no_calls")
    undecided = worker_lacks and any(each.kind is None and judge.action(each.call).looks for each in calls)
    if finding != "independent" and (checker_lacks or undecided):
        finding = "unknown"
    start = own[0].line if own else float("inf")
    changed = [path for path, writes in seen.written.as_spelled.items() if writes[0].line < start]
    words = words_in(checker.answer or "", VERDICT_WORDS)
    return Audit(
        worker=worker,
        checker=checker,
        finding=finding,
        calls=calls,
        handed=_handed(worker, checker, seen),
        unopened=None if worker_lacks or checker_lacks else _unopened(judge, changed, calls),
        verdict=words[0] if len(words) == 1 else None,
        caveat=" ".join(
            f"The {role}: {lack}." for role, lack in (("worker", worker_lacks), ("checker", checker_lacks)) if lack
        ),
    )


def _lacking(team: list[Lane]) -> str:
    missing = [lane.missing_calls for lane in team]
    if None in missing:
        return "its calls are not in this file"
    count = sum(filter(None, missing))
    return f"{count:,} call{'s' * (count > 1)}, not in this file" if count else ""


def _handed(worker: Lane, checker: Lane, seen: Evidence) -> Handed:
    prompt = " ".join(_words(checker.prompt))
    made = [*seen.written.as_spelled, *seen.returned.as_spelled]
    paths = tuple(dict.fromkeys(path for path in made if path.rpartition("/")[2] in checker.prompt))
    asked = worker.prompt or next((said.text for said in worker.messages if said.speaker == "user"), "")
    return Handed(_is_quoted(worker.answer or "", prompt), paths, _is_quoted(asked, prompt))


def _words(text: str) -> list[str]:
    return text.casefold().replace(".", " ").replace(",", " ").split()


def _is_quoted(text: str, prompt: str) -> bool:
    words = _words(text[: MAX_WORDS * 10])[:MAX_WORDS]
    starts = range(0, max(1, len(words) - PHRASE_WORDS + 1), 2)
    found = sum(" ".join(words[start : start + PHRASE_WORDS]) in prompt for start in starts)
    return bool(words) and 2 * found >= len(starts)


def _unopened(judge: Judge, changed: list[str], calls: list[AuditedCall]) -> tuple[str, ...]:
    """A file counts as opened if a call read it, was given its path, or showed a diff that takes it in."""
    if not changed:
        return ()
    opened, folders = CallsByFile(judge.folders), []
    for call in (each.call for each in calls):
        for look in judge.action(call).looks:
            if look.sort == "diff" and not call.result:
                continue
            if look.sort == "diff" and not look.paths:
                return ()
            for path in [look.key] if look.sort == "file" else look.paths if look.sort in ("diff", "call") else ():
                opened.add(path, call)
                folders += [f"/{path.strip('/')}/"] * (look.sort == "diff")
    end = calls[-1].call.line + 1 if calls else 0
    return tuple(path for path in changed if not opened.latest(path, end) and not any(f in f"/{path}" for f in folders))
