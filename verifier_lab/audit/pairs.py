"""Which agent checked which. A trace does not say, so the pairs are proposed from names and order, or are named."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from verifier_lab.audit.judging import Judge
from verifier_lab.errors import BadInput
from verifier_lab.trace import Lane

HOW_CHOSEN = (
    "A checker is a subagent whose name, or the first words of whose task, speak of verifying, reviewing, checking, "
    "testing or judging. Its worker is the last other agent that its parent started before it; or, if that one changed "
    "no file, the last that did, which may be the parent."
)
ROLES = r"verif|review|check|audit|critic|judge|referee|validat|evaluat|inspect|proofread|qa\b"
CHECKER_NAME = re.compile(rf"(?<![a-z])(?:{ROLES}|tester|test[-_ ]runner|transcript)|checker|reviewer", re.IGNORECASE)
CHECKER_TASK = re.compile(rf"(?:(?:re|double|fact|code|spec|final)[- ]?)?(?:{ROLES}|run (?:the )?tests)", re.IGNORECASE)
MAX_NAMES = 12


@dataclass
class _Siblings:
    """What has happened so far among the subagents of one parent."""

    last_worker: Lane | None = None
    unchecked_writer: Lane | None = None


def find_pairs(judge: Judge, worker: str | None, checker: str | None) -> Iterator[tuple[Lane, Lane]]:
    """Each checker's lane after its worker's. A name is an agent's, or the id of one lane."""
    lanes = judge.trace.lanes
    by_id = {lane.id: lane for lane in lanes}
    started = {call.id: call.line for lane in lanes for call in lane.tool_calls if call.id in by_id}
    groups: dict[str | None, _Siblings] = {}
    named_worker = next((lane for lane in lanes if worker and is_named(lane, worker)), None)
    for lane in lanes:
        siblings = groups.setdefault(lane.parent, _Siblings())
        if (
            is_named(lane, checker)
            if checker
            else lane.id and _sounds_like_a_checker(lane) and not is_named(lane, worker)
        ):
            parent, line = by_id.get(lane.parent, lanes[0]), started.get(lane.id or "", 0)
            chosen = named_worker if worker else _worker_among(judge, siblings, parent, line)
            if chosen and chosen is not lane:
                yield chosen, lane
                siblings.last_worker, siblings.unchecked_writer = chosen, None
        elif lane.id:
            siblings.last_worker = lane
            siblings.unchecked_writer = lane if _wrote(judge, lane) else siblings.unchecked_writer
        if is_named(lane, worker):
            named_worker = lane


def is_named(lane: Lane, name: str | None) -> bool:
    return name is not None and (name == lane.id or name.casefold() == (lane.agent or "").casefold())


def require_named(lanes: list[Lane], *names: str | None) -> None:
    for name in filter(None, names):
        if not any(is_named(lane, name) for lane in lanes):
            known = list(dict.fromkeys(lane.agent for lane in lanes if lane.agent))
            raise BadInput(f"There is no agent {name}: choose from {', '.join(known[:MAX_NAMES])}.")


def _sounds_like_a_checker(lane: Lane) -> bool:
    return bool(CHECKER_NAME.search(lane.agent or "") or CHECKER_TASK.match(lane.description))


def _worker_among(judge: Judge, siblings: _Siblings, parent: Lane, line: int) -> Lane:
    if siblings.unchecked_writer:
        return siblings.unchecked_writer
    last = siblings.last_worker
    if last is None or last is parent:
        return parent
    if _wrote(judge, last):
        return last
    first_write = next(iter(judge.evidence(parent, parent).writes), None)
    return parent if first_write and first_write.line < line else last


def _wrote(judge: Judge, lane: Lane) -> bool:
    return any(judge.action(call).writes for member in judge.team(lane) for call in member.tool_calls)
