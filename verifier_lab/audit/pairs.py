"""Whose work each verifier checked. The pairs are proposed as `HOW_CHOSEN` says, or are named."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from operator import attrgetter
from typing import NamedTuple

from verifier_lab.audit.actions import is_prose
from verifier_lab.audit.auditor import Auditor
from verifier_lab.audit.handed import is_quoted, names_a_file
from verifier_lab.audit.opened import Opened
from verifier_lab.audit.roles import is_a_verifier
from verifier_lab.errors import BadInput
from verifier_lab.trace import Lane

HOW_CHOSEN = (
    "A verifier is a subagent whose own name says so, such as code-reviewer, or one that you name. "
    "Its worker is whoever last changed the work, which may be the main agent."
)
RESEARCH_AGENTS = ("Explore", "Plan", "claude-code-guide")  # Claude Code's own, which cannot edit
TELLING_WORDS = 4  # a shorter answer, such as "Done.", could be in any task
RECENT = 12  # how many pieces of work back a review may reach
MAX_NAMES = 12


class Pair(NamedTuple):
    worker: Lane | None  # None where the trace does not show who did the work
    verifier: Lane
    changed: list[str]  # the files that the worker changed in its last round


class Work(NamedTuple):
    """A row of changes by one agent, with no review and no other agent's change among them."""

    worker: Lane
    round: int  # how many reviews had begun before it
    line: float  # of its first change
    files: list[str]


def find_pairs(auditor: Auditor, worker: str | None, verifier: str | None) -> Iterator[Pair]:
    """A name is an agent's, or the id of one lane."""
    lanes = auditor.trace.lanes
    if verifier:
        verifiers = {lane.id for lane in lanes if is_named(lane, verifier)}
    else:
        ran = (lane for lane in lanes[1:] if not auditor.never_ran(lane))
        verifiers = {lane.id for lane in ran if is_a_verifier(lane) and not is_named(lane, worker)}
    work_under = _work_by_lane(auditor, verifiers)
    named_worker = next((lane for lane in lanes if is_named(lane, worker)), None)
    last_started: dict[str | None, Lane] = {}  # by parent
    for lane in lanes:
        if lane.id in verifiers:
            works = _work_before(auditor, lane, work_under)
            chosen = named_worker or _worker_of(auditor, lane, works, last_started.get(lane.parent))
            if chosen is not lane:
                yield Pair(chosen, lane, _last_changes(auditor, chosen, lane, work_under[chosen.id]) if chosen else [])
        elif lane.id and lane.agent not in RESEARCH_AGENTS and not auditor.never_ran(lane):
            last_started[lane.parent] = lane
        if is_named(lane, worker):
            named_worker = lane


def choice_of(lanes: list[Lane]) -> dict[str | None, str]:
    """For each lane, the word that names it alone: its agent's name, or its id where several share that name."""
    sharing = Counter((lane.agent or "").casefold() for lane in lanes)
    alone = {lane.id: lane.agent for lane in lanes if lane.agent and sharing[lane.agent.casefold()] == 1}
    return {lane.id: alone.get(lane.id) or lane.id or "main" for lane in lanes}


def is_named(lane: Lane, name: str | None) -> bool:
    return name is not None and (name == lane.id or name.casefold() == (lane.agent or "").casefold())


def require_named(lanes: list[Lane], *names: str | None) -> None:
    for name in filter(None, names):
        if not any(is_named(lane, name) for lane in lanes):
            known = list(dict.fromkeys(lane.agent for lane in lanes if lane.agent))
            raise BadInput(f"There is no agent {name}: choose from {', '.join(known[:MAX_NAMES])}.")


def _worker_of(auditor: Auditor, verifier: Lane, works: list[Work], sibling: Lane | None) -> Lane | None:
    """`works` are the latest first. `sibling` is the last other subagent that the verifier's parent started."""
    follows_sibling = sibling is not None and (not works or works[0].line < auditor.start_of(sibling))
    if sibling and follows_sibling and _checks_the_answer(verifier, sibling):
        return sibling
    opened = Opened(auditor, verifier)
    is_unseen = verifier.missing_calls != 0 and not verifier.tool_calls
    if sibling and follows_sibling and sibling.missing_calls != 0:  # it may have changed anything
        return None if is_unseen else sibling
    met = [work for work in works if names_a_file(verifier.prompt, work.files) or any(map(opened.has, work.files))]
    # Right after a subagent's work, a review that misses it has looked in the wrong place.
    if not met and (is_unseen or opened.saw_a_diff) and not (works and works[0].worker is sibling):
        return None
    if not works:  # then the work is an agent's answer
        return sibling or _parent_as_worker(auditor, verifier)
    # A plan that was ticked off, or a note, does not take the place of the code.
    code = [work for work in works if not all(map(is_prose, work.files))]
    if not code or (works[0].round != code[0].round and works[0] in met):
        return works[0].worker
    # Several agents may each have done a task of their own.
    return next((work for work in code if work in met and work.round == code[0].round), code[0]).worker


def _parent_as_worker(auditor: Auditor, verifier: Lane) -> Lane | None:
    """A reviewer reviews what was made, and to have read the work is not to have made it."""
    [parent, *_] = auditor.ancestors(verifier) or [verifier]
    is_a_reviewer = "review" in (verifier.agent or "").lower()
    return None if is_a_reviewer and not auditor.evidence(parent, verifier).writes else parent


def _checks_the_answer(verifier: Lane, other: Lane) -> bool:
    answer = other.answer or ""
    return len(answer.split(maxsplit=TELLING_WORDS)) >= TELLING_WORDS and is_quoted(answer, verifier.prompt)


def _work_by_lane(auditor: Auditor, verifiers: set[str | None]) -> dict[str | None, list[Work]]:
    """For each lane, its own work and that of its subagents. What a subagent's helper did counts as the subagent's."""
    reviews = sorted(auditor.start_of(auditor.lanes_by_id[id]) for id in verifiers)
    work_under: dict[str | None, list[Work]] = defaultdict(list)
    for call in auditor.changes.writes:
        worker = auditor.lane_of[call.id]
        files = [path for path in auditor.action(call).files_written if not auditor.is_scratch(path)]
        if worker.id in verifiers:  # its notes are no part of the work
            files = [path for path in files if not is_prose(path) and call.name != "Write"]
        if not files:
            continue
        this_round = bisect_left(reviews, call.line)
        for ancestor in [worker, *auditor.ancestors(worker)]:
            works = work_under[ancestor.id]
            if not works or works[-1].worker is not worker or works[-1].round != this_round:
                works.append(Work(worker, this_round, call.line, []))
            works[-1].files.extend(files)
            worker = ancestor
    return work_under


def _work_before(auditor: Auditor, verifier: Lane, work_under: dict[str | None, list[Work]]) -> list[Work]:
    """The latest first. Work that was done under the verifier's parent comes before any other."""
    for ancestor in auditor.ancestors(verifier) or [verifier]:
        works = work_under[ancestor.id]
        end = bisect_left(works, auditor.start_of(verifier), key=attrgetter("line"))
        if end:
            return [work for work in reversed(works[max(0, end - RECENT) : end]) if work.worker is not verifier]
    return []


def _last_changes(auditor: Auditor, worker: Lane, verifier: Lane, works: list[Work]) -> list[str]:
    """What the worker changed in the last round in which it changed anything. `works` are those under the worker."""
    own: list[Work] = []
    for index in reversed(range(bisect_left(works, auditor.start_of(verifier), key=attrgetter("line")))):
        work = works[index]
        if own and work.round != own[0].round:
            break
        if work.worker is worker or (worker.id and work.worker is not verifier):  # the main agent stands alone
            own.append(work)
    return list(dict.fromkeys(path for work in reversed(own) for path in work.files))
