"""Who changed which files between one review and the next."""

import re
from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass, field
from operator import attrgetter

from verifier_lab.audit.actions import is_prose
from verifier_lab.audit.auditor import Auditor
from verifier_lab.trace import Lane

PLAN = re.compile(r"(?:^|/)(?:plans/.*|plan|todo)\.md$", re.IGNORECASE)  # beside other work, it is not up for review
RECENT = 12  # how many pieces of work back a review may reach


@dataclass(eq=False)
class Work:
    """A row of changes by one agent, with no review and no other agent's change among them."""

    worker: Lane
    round: int  # how many reviews had begun before it
    line: float  # of its first change
    files: list[str] = field(default_factory=list)  # empty for an agent whose calls are not in the trace


class WorkLog:
    def __init__(self, auditor: Auditor, verifiers: set[str | None], unseen_workers: list[Lane]) -> None:
        self._auditor = auditor
        self._reviews = sorted(auditor.start_of(auditor.lanes_by_id[id]) for id in verifiers)
        self._under: dict[str | None, list[Work]] = defaultdict(list)  # for each lane, its own and its subagents' work
        changes: list[tuple[float, Lane, list[str]]] = [(auditor.start_of(lane), lane, []) for lane in unseen_workers]
        for call in auditor.changes.writes:
            lane = auditor.lane_of[call.id]
            files = [path for path in auditor.action(call).files_written if not auditor.is_scratch(path)]
            if lane.id in verifiers:  # its notes are no part of the work
                files = [path for path in files if not is_prose(path) and call.name != "Write"]
            if files:
                changes.append((call.line, lane, files))
        for line, lane, files in sorted(changes, key=lambda change: change[0]):
            self._add(line, lane, files)

    def before(self, verifier: Lane) -> list[Work]:
        """The latest first. Work that was done under the verifier's parent comes before any other."""
        start = self._auditor.start_of(verifier)
        for ancestor in self._ancestors(verifier) or [verifier]:
            works = self._under[ancestor.id]
            end = bisect_left(works, start, key=attrgetter("line"))
            if end:
                return [work for work in reversed(works[max(0, end - RECENT) : end]) if work.worker is not verifier]
        return []

    def files_of(self, worker: Lane, verifier: Lane) -> list[str]:
        """What the worker changed in the last round in which it changed anything, less what was removed again."""
        works = self._under[worker.id]
        start = self._auditor.start_of(verifier)
        files: list[str] = []
        last_round = None
        for index in reversed(range(bisect_left(works, start, key=attrgetter("line")))):
            work = works[index]
            if work.worker is verifier or (worker.id is None and work.worker is not worker):
                continue
            if last_round is not None and work.round != last_round:
                break
            last_round = work.round
            files += reversed(work.files)
        changed = [path for path in dict.fromkeys(reversed(files)) if not self._is_gone(path, start)]
        return [path for path in changed if not PLAN.search(path)] or changed

    def _add(self, line: float, lane: Lane, files: list[str]) -> None:
        """Each ancestor knows the work as that of its own subagent, whichever helper did it."""
        this_round = bisect_left(self._reviews, line)
        worker = lane
        for ancestor in [lane, *self._ancestors(lane)]:
            works = self._under[ancestor.id]
            if not works or works[-1].worker is not worker or works[-1].round != this_round:
                works.append(Work(worker, this_round, line))
            works[-1].files += files
            worker = ancestor

    def _ancestors(self, lane: Lane) -> list[Lane]:
        ancestors = []
        while lane.id:
            lane = self._auditor.lanes_by_id.get(lane.parent, self._auditor.trace.lanes[0])
            ancestors.append(lane)
        return ancestors

    def _is_gone(self, path: str, line: float) -> bool:
        write = self._auditor.changes.written.latest(path, line)
        name = path.rpartition("/")[2]
        return bool(write and any(each.rpartition("/")[2] == name for each in self._auditor.action(write).removes))
