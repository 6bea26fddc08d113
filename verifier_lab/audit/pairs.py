"""Whose work each verifier checked. The pairs are proposed as `HOW_CHOSEN` says, or are named."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from verifier_lab.audit.actions import FILE_NAME, is_prose
from verifier_lab.audit.auditor import Auditor
from verifier_lab.audit.handed import is_quoted, names_a_file
from verifier_lab.audit.opened import Opened
from verifier_lab.audit.roles import RESEARCH_AGENTS, is_a_verifier, is_research
from verifier_lab.audit.work import Work, WorkLog
from verifier_lab.errors import BadInput
from verifier_lab.trace import Lane

HOW_CHOSEN = (
    "A verifier is a subagent whose name or task says that it reviews, verifies or tests some work. "
    "Its worker is whoever last changed that work, which may be the main agent."
)
NAMES_A_CHANGE = re.compile(
    r"\b(?:PR|pull request|git|diff|commits?|uncommitted|(?:this|current|feature) branch)\b", re.IGNORECASE
)
NAMES_A_PULL_REQUEST = re.compile(r"\b(?:PR|pull request) #?\d", re.IGNORECASE)
TELLING_WORDS = 4  # a shorter answer, such as "Done.", could be in any task
MAX_NAMES = 12


class Pair(NamedTuple):
    worker: Lane | None  # None for work that was done outside the trace
    verifier: Lane
    changed: list[str]  # the worker's files that were up for review


def find_pairs(auditor: Auditor, worker: str | None, verifier: str | None) -> Iterator[Pair]:
    """A name is an agent's, or the id of one lane."""
    lanes = auditor.trace.lanes
    ran = [lane for lane in lanes[1:] if not auditor.never_ran(lane)]
    if verifier:
        verifiers = {lane.id for lane in lanes if is_named(lane, verifier)}
    else:
        verifiers = {lane.id for lane in ran if not is_named(lane, worker) and is_a_verifier(auditor, lane)}
    # One whose calls are not in the file may have changed anything.
    unseen = [lane for lane in ran if lane.missing_calls != 0 and lane.id not in verifiers and not is_research(lane)]
    log = WorkLog(auditor, verifiers, unseen)
    named_worker = next((lane for lane in lanes if is_named(lane, worker)), None)
    last_started: dict[str | None, Lane] = {}  # by parent
    for lane in lanes:
        if lane.id in verifiers:
            chosen = named_worker or _worker_of(auditor, lane, log.before(lane), last_started.get(lane.parent))
            if chosen is None:
                yield Pair(None, lane, [])
            elif chosen is not lane:
                yield Pair(chosen, lane, log.files_of(chosen, lane))
        elif lane.id and lane.agent not in RESEARCH_AGENTS and not auditor.never_ran(lane):
            last_started[lane.parent] = lane
        if is_named(lane, worker):
            named_worker = lane


def is_named(lane: Lane, name: str | None) -> bool:
    return name is not None and (name == lane.id or name.casefold() == (lane.agent or "").casefold())


def require_named(lanes: list[Lane], *names: str | None) -> None:
    for name in filter(None, names):
        if not any(is_named(lane, name) for lane in lanes):
            known = list(dict.fromkeys(lane.agent for lane in lanes if lane.agent))
            raise BadInput(f"There is no agent {name}: choose from {', '.join(known[:MAX_NAMES])}.")


def _worker_of(auditor: Auditor, verifier: Lane, works: list[Work], sibling: Lane | None) -> Lane | None:
    """`works` are the latest first. `sibling` is the last other subagent that the verifier's parent started."""
    parent = auditor.lanes_by_id.get(verifier.parent, auditor.trace.lanes[0])
    if works:
        if sibling and works[0].line < auditor.start_of(sibling) and _checks_the_answer(verifier, sibling):
            return sibling
        opened = Opened(auditor, verifier)
        # Right after a subagent's work, a review that misses it has looked in the wrong place.
        follows_its_worker = works[0].worker is sibling and not NAMES_A_PULL_REQUEST.search(verifier.prompt)
        if not follows_its_worker and _is_of_other_work(verifier, works, opened):
            return None
        return _work_under_review(verifier, works, opened, parent).worker
    # Nobody here changed a file. The work is an agent's answer, or else it was done outside the trace.
    saw_a_diff = any(look.sort == "diff" for call in verifier.tool_calls for look in auditor.action(call).looks)
    if saw_a_diff or _is_about_a_change(verifier):
        return sibling if sibling and _checks_the_answer(verifier, sibling) else None
    if sibling:
        return sibling
    own = auditor.evidence(parent, verifier)
    if "review" in verifier.title.lower() and not own.writes:  # to have read the work is not to have done it
        return None
    return parent


def _is_of_other_work(verifier: Lane, works: list[Work], opened: Opened) -> bool:
    """It reviewed a change, and nothing ties that change to a file that was changed in this trace."""
    if not all(work.files for work in works):
        return False
    files = [path for work in works for path in work.files]
    if names_a_file(f"{verifier.prompt} {opened.listed}", files) or any(path in opened for path in files):
        return False
    if opened.in_diffs or FILE_NAME.search(opened.listed):
        return True
    return all(map(is_prose, files)) and _is_about_a_change(verifier)


def _work_under_review(verifier: Lane, works: list[Work], opened: Opened, parent: Lane) -> Work:
    """The last change, unless the review is plainly of an earlier one."""
    told_of = [work for work in works if names_a_file(verifier.prompt, work.files)]
    looked_at = [work for work in works if any(path in opened for path in work.files)]
    # A plan that was ticked off, or a note, does not take the place of the code.
    code = [work for work in works if not work.files or not all(map(is_prose, work.files))]
    if not code or (works[0].round != code[0].round and works[0] in told_of + looked_at):
        return works[0]
    last = code[0]
    if last.worker is parent or not last.files or last in told_of:
        return last
    # Several subagents may each have done a task of their own.
    tasks = [work for work in code if work.worker is not parent]
    candidates = [work for work in tasks if work in told_of and last not in looked_at]
    candidates += [work for work in tasks if work in looked_at and work.round == last.round]
    return candidates[0] if candidates else last


def _checks_the_answer(verifier: Lane, other: Lane) -> bool:
    answer = other.answer or ""
    return len(answer.split(maxsplit=TELLING_WORDS)) >= TELLING_WORDS and is_quoted(answer, verifier.prompt)


def _is_about_a_change(verifier: Lane) -> bool:
    return bool(NAMES_A_CHANGE.search(f"{verifier.description} {verifier.prompt}"))
