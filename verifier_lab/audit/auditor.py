"""The kind of one call of a verifier: `repeated`, `artifact` or `independent`, with the worker's call behind it."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from operator import attrgetter
from typing import Literal

from msgspec import Struct

from verifier_lab.audit.actions import (
    ELSEWHERE,
    FILE_NAME,
    OWN_CODE,
    Action,
    Lines,
    Look,
    file_name,
    is_prose,
    path_of,
    plain_arguments,
)
from verifier_lab.audit.evidence import CallsByFile, Seen, between, last_of, latest
from verifier_lab.audit.results import action_of, files_in_diff, has_output, suites_behind
from verifier_lab.audit.suites import Suite
from verifier_lab.trace import Lane, ToolCall, Trace
from verifier_lab.trace.model import short_name

Kind = Literal["repeated", "artifact", "independent"]
KINDS: tuple[Kind, ...] = ("repeated", "artifact", "independent")  # from the least new to the most
TELLING_CHARS = 40  # a shorter result, such as "No matches found", could come from any question
COMPARED = 20  # of the worker's last test runs, or reads of one file. With more, a long run would take quadratic time.
INSTRUCTIONS = re.compile(
    r"(?:^|/)(?:CLAUDE\.md|AGENTS\.md|\.claude/(?:agents|skills|plugins|commands|agent-memory)/.*)$"
)
SCRATCH = re.compile(r"^(?:/private)?/(?:tmp|var/folders)/|/\.claude/(?:plans|projects|agent-memory)/|\.log$")
SAVED_OUTPUT = re.compile(r"/tool-results/[^/]+$|/tasks/\w+\.output$")  # Claude Code's, of a long or background call
FILE_OF_A_MATCH = re.compile(r"^([\w./\\-]+\.[A-Za-z]\w*)(?::|$)", re.MULTILINE)


class AuditedCall(Struct, frozen=True, gc=False):
    call: ToolCall
    kind: Kind | None  # None for a call that showed nothing, and where the trace cannot tell
    reason: str  # it names a file without its folders, which may hold the name of a user
    worker_call: ToolCall | None = None
    in_doubt: bool = False  # it may have shown something new


def doubt(call: ToolCall, reason: str, worker_call: ToolCall | None = None) -> AuditedCall:
    return AuditedCall(call, None, f"Cannot tell: {reason}", worker_call, in_doubt=True)


class Auditor:
    """Classifies the calls of one trace. What it works out about a call or a lane, it works out once."""

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.folders = {path_of(folder) for folder in trace.folders}
        self.calls = _in_order(trace.lanes)
        self.lanes_by_id = {lane.id: lane for lane in trace.lanes}
        self.lane_of = {call.id: lane for lane in trace.lanes for call in lane.tool_calls}
        self._start_calls = {call.id: call for call in self.calls if call.id in self.lanes_by_id}
        self._actions = {call.id: action_of(call) for call in self.calls}
        self._evidence: dict[str | None, Seen] = {}
        self._children: dict[str | None, list[Lane]] = defaultdict(list)
        for lane in trace.lanes[1:]:
            self._children[lane.parent].append(lane)

    def action(self, call: ToolCall) -> Action:
        return self._actions[call.id]

    def start_of(self, lane: Lane) -> float:
        """The line at which a subagent began. The main agent, as a verifier, comes after everything."""
        if lane.id is None:
            return math.inf
        if lane.id in self._start_calls:
            return self._start_calls[lane.id].line
        return lane.tool_calls[0].line if lane.tool_calls else math.inf

    def never_ran(self, lane: Lane) -> bool:
        """The call that should have started it was refused, or failed."""
        call = self._start_calls.get(lane.id or "")
        return bool(call and call.is_error and not lane.tool_calls)

    def ancestors(self, lane: Lane) -> list[Lane]:
        """Its parent first, and the main agent last."""
        ancestors = []
        while lane.id:
            lane = self.lanes_by_id.get(lane.parent, self.trace.lanes[0])
            ancestors.append(lane)
        return ancestors

    def team(self, lane: Lane, without: Lane | None = None) -> list[Lane]:
        """A subagent with the helpers that it started. The main agent stands alone, since it started everyone."""
        team = [lane]
        if lane.id:
            for member in team:  # the list grows as it goes
                team += (helper for helper in self._children[member.id] if helper is not without)
        return team

    def calls_of(self, lane: Lane) -> list[ToolCall]:
        return _in_order(self.team(lane))

    def evidence(self, worker: Lane, verifier: Lane) -> Seen:
        if verifier.parent == worker.id and worker.id:  # its own verifier is no part of its work
            return self._gather(_in_order(self.team(worker, without=verifier)))
        if worker.id not in self._evidence:
            self._evidence[worker.id] = self._gather(self.calls_of(worker))
        return self._evidence[worker.id]

    def is_scratch(self, path: str) -> bool:
        """A temporary file, a log or Claude Code's own notes. A project may lie in /tmp too."""
        inside = (path.removeprefix(f"{folder}/") for folder in self.folders)
        return bool(SCRATCH.search(min(inside, key=len, default=path)))

    def is_code(self, path: str) -> bool:
        return path != ELSEWHERE and not is_prose(path) and not self.is_scratch(path)

    @cached_property
    def changes(self) -> Seen:
        """Every agent's writes."""
        calls = [call for call in self.calls if self._actions[call.id].writes]
        return Seen(((call, Action(writes=self._actions[call.id].writes)) for call in calls), self.folders)

    @cached_property
    def outputs(self) -> CallsByFile:
        """The files that commands sent their output to."""
        outputs = CallsByFile(self.folders)
        for call in self.calls:
            for path in self._actions[call.id].outputs:
                outputs.add(path, call)
        return outputs

    @cached_property
    def code_changes(self) -> list[ToolCall]:
        """A note, or a comment on a ticket, does not make the next run of the tests a new one."""
        return [call for call in self.changes.writes if any(map(self.is_code, self._actions[call.id].writes))]

    def classify(self, call: ToolCall, seen: Seen | None, worker: str) -> AuditedCall:
        """Of all that a call looked at, the newest thing decides. `seen` is None if there is no worker."""
        action = self._actions[call.id]
        if not action.looks:
            return AuditedCall(call, None, "It wrote, and looked at nothing." if action.writes else action.why_no_look)
        if call.result is None:
            return doubt(call, "its result is not in the trace.")
        if len(action.looks) == 1:
            return self._judge_look(call, action.looks[0], seen, worker)
        return max((self._judge_look(call, look, seen, worker) for look in action.looks), key=_newness)

    def repeats(self, audited: dict[str, Lane | None]) -> dict[str, Lane]:
        """For each call that repeats one in another lane, the lane that made the observation first.

        For the calls of verifiers, `audited` already says which lane each repeats, if any.
        """
        everyone = self._gather(self.calls)
        found = {id: lane for id, lane in audited.items() if lane}
        for call in (call for call in self.calls if call.id not in audited):
            looks = self._actions[call.id].looks
            lane = self.lane_of[call.id]
            if looks and (twin := everyone.same_look(looks[0], call.line) or everyone.same_result(call)):
                first = found.get(twin.id) or self.lane_of[twin.id]
                if first is not lane and self.classify(call, self.evidence(first, lane), "").kind == "repeated":
                    found[call.id] = first
        return found

    def _runs_new_code(self, call: ToolCall, look: Look) -> bool:
        """The code is in the command itself, or in a file that was written in this trace."""
        return look.runs == OWN_CODE or bool(look.runs and self.changes.written.latest(look.runs, call.line + 1))

    def _judge_look(self, call: ToolCall, look: Look, seen: Seen | None, worker: str) -> AuditedCall:
        if look.sort in ("file", "search") and not files_in_diff(call.result):
            path = look.key if look.sort == "file" else look.paths[0]
            if self._is_own_output(call, path, seen):
                return AuditedCall(call, None, "It read back the output of its own command.")
            if SAVED_OUTPUT.search(path):
                return doubt(call, "it read the saved output of another call.")
        if look.sort == "file" and self._is_housekeeping(call, look.key, seen):
            return AuditedCall(call, None, "It read instructions, or its own notes.")
        if seen is None:
            if look.sort == "diff" or files_in_diff(call.result):
                return AuditedCall(call, "artifact", "It looked at a change whose author is not known.")
            return doubt(call, "the trace does not hold what the author of the work saw.")
        if look.sort == "transcript" or ("transcript" in call.name and _names_a_tool(call, seen)):
            return AuditedCall(call, "repeated", f"It read a transcript, which shows what {worker} saw.")
        judged = None
        if look.sort == "file":
            judged = self._judge_file(call, look, seen, worker)
        elif look.sort == "search":
            judged = self._judge_search(call, look, seen, worker)
        elif look.sort == "diff":
            judged = _judge_diff(call, look, seen, worker)
        elif look.suite:
            judged = self._judge_suite(call, look, look.suite, seen, worker)
        return judged or self._judge_by_its_twin(call, look, seen, worker)

    def _is_own_output(self, call: ToolCall, path: str, seen: Seen | None) -> bool:
        """As in `pytest > out.txt; cat out.txt`. What counts is the command that printed it."""
        writer = self.outputs.latest(path, call.line + 1)
        if writer is None or self.lane_of[writer.id] is not self.lane_of[call.id]:
            return False
        maker = seen.maker_of(path, call.line) if seen else None
        return maker is None or bool(self._actions[maker.id].outputs)  # or it added to a file that the worker edited

    def _why_no_probe(self, call: ToolCall, look: Look) -> str:
        """Empty for a probe: a command that runs new code, and prints something."""
        if call.is_error:
            return "it ended in an error, which may be a finding or a mistake."
        if not self._runs_new_code(call, look):
            return "the audit does not know this command. It may be a check, or housekeeping."
        return "" if has_output(call) else "it printed nothing."

    def _is_housekeeping(self, call: ToolCall, path: str, seen: Seen | None) -> bool:
        if INSTRUCTIONS.search(path):
            return not (seen and seen.maker_of(path, call.line))
        write = self.changes.written.latest(path, call.line) if is_prose(path) else None
        if write is None or files_in_diff(call.result) or (seen and seen.maker_of(path, call.line)):
            return False
        return self.lane_of[write.id].agent == self.lane_of[call.id].agent  # its own, or those of its last round

    def _judge_file(self, call: ToolCall, look: Look, seen: Seen, worker: str) -> AuditedCall | None:
        maker = seen.maker_of(look.key, call.line)
        if maker:
            return AuditedCall(call, "artifact", f"It opened {file_name(look.key)}, which {worker} made.", maker)
        twin = seen.same_look(look, call.line)
        if twin is None:  # a long diff is saved to a file, and read from there
            return _judge_diff(call, look, seen, worker) if files_in_diff(call.result) else None
        change = self.changes.written.latest(look.key, call.line)
        since = change.line if change else 0
        if twin.line < since:
            return None
        whole = seen.read_whole.latest(look.key, call.line)
        if whole and whole.line >= since:
            return AuditedCall(call, "repeated", f"{worker} had read this file, and it has not changed.", whole)
        reads = [
            each
            for calls in seen.read_in_part.spellings(look.key)
            for each in between(calls, since, call.line, COMPARED)
        ]
        parts = [part.lines for each in reads for part in self._actions[each.id].looks if _same_name(part, look)]
        if any(each.result == call.result for each in reads) or (look.lines and _is_covered(look.lines, parts)):
            return AuditedCall(call, "repeated", f"{worker} had read these lines, and they have not changed.", twin)
        if look.lines is None or None in parts or len(reads) >= COMPARED:
            return doubt(call, f"{worker} read a part of this file, which may be the same part.", twin)
        return AuditedCall(call, "independent", f"It read lines of {file_name(look.key)} that {worker} had not.", twin)

    def _judge_search(self, call: ToolCall, look: Look, seen: Seen, worker: str) -> AuditedCall | None:
        place = look.paths[0]
        if FILE_NAME.fullmatch(place):
            maker = seen.maker_of(place, call.line)
            whole = seen.read_whole.latest(place, call.line)
            if maker:
                return AuditedCall(call, "artifact", f"It searched {file_name(place)}, which {worker} made.", maker)
            change = self.changes.written.latest(place, call.line)
            if whole and last_of([whole, change]) is whole:
                return AuditedCall(call, "repeated", f"{worker} had read all of the file that it searched.", whole)
            return None
        change = seen.change_under(place, call.line)
        twin = seen.same_look(look, call.line)
        if change is None or last_of([twin, change]) is twin:
            return None
        matched = set(FILE_OF_A_MATCH.findall(call.result or ""))
        if not all(seen.maker_of(path_of(path), call.line) for path in matched):
            return None
        return AuditedCall(
            call, "artifact", f"It searched where {worker} made changes, and found no other file.", change
        )

    def _judge_suite(self, call: ToolCall, look: Look, suite: Suite, seen: Seen, worker: str) -> AuditedCall | None:
        change = latest(self.code_changes, call.line)
        since = change.line if change else 0
        twin = seen.same_look(look, call.line)
        if twin and twin.line >= since:
            return None
        inner = suites_behind(call, suite)
        unsure = None
        runs = between(seen.suite_runs, since, call.line, COMPARED)
        for run in reversed(runs):
            for earlier in (each.suite for each in self._actions[run.id].looks):
                if earlier is None or earlier.purpose != suite.purpose:
                    continue
                ran = suites_behind(run, earlier)
                if earlier.takes_in(suite) or all(any(one.takes_in(each) for one in ran) for each in inner):
                    return AuditedCall(call, "repeated", f"{worker} had run this too, and no code changed since.", run)
                if any(one.may_take_in(each) for one in ran for each in inner):
                    unsure = unsure or run
        if len(runs) == COMPARED:
            unsure = unsure or runs[-1]
        if unsure and not _same_telling_result(call, seen):
            return doubt(call, f"{worker} may have run the same, under another name or with other flags.", unsure)
        return None

    def _judge_by_its_twin(self, call: ToolCall, look: Look, seen: Seen, worker: str) -> AuditedCall:
        """Its twin is a call of the worker's that asked the same, or got the same answer."""
        twin = seen.same_look(look, call.line)
        how = "made the same call"
        if twin is None and look.sort != "file":
            twin = _same_telling_result(call, seen)
            how = "got the same result"
        change = self._change_since(twin, look, seen, call.line) if twin else None
        if twin and not change:
            return AuditedCall(call, "repeated", f"{worker} {how}, and nothing changed since.", twin)
        why_no_probe = self._why_no_probe(call, look) if look.sort == "command" else ""
        if why_no_probe:
            return doubt(call, why_no_probe)
        if look.sort == "call":
            for path in look.paths:
                if maker := seen.maker_of(path, call.line):
                    return AuditedCall(call, "artifact", f"It was given {file_name(path)}, which {worker} made.", maker)
        if change:
            changed = self._actions[change.id].writes[0]
            what = file_name(changed) if FILE_NAME.fullmatch(changed) else "something"
            return AuditedCall(call, "independent", f"{worker} {how}, but {what} has changed since.", twin)
        return AuditedCall(call, "independent", f"No call of {worker} saw or made this.")

    def _change_since(self, earlier: ToolCall, look: Look, seen: Seen, line: int) -> ToolCall | None:
        """A write, by any agent, that could have changed what the earlier call saw."""
        if look.sort == "address" and not look.key.startswith(("localhost", "127.")):
            return None
        if look.sort == "file":
            change = self.changes.written.latest(look.key, line)
        elif look.sort == "suite":
            change = latest(self.code_changes, line)
        else:
            elsewhere = self.changes.written.latest(ELSEWHERE, line)
            change = last_of([latest(seen.writes, line), latest(self.code_changes, line), elsewhere])
        return change if change and change.line > earlier.line else None

    def _gather(self, calls: list[ToolCall]) -> Seen:
        return Seen(((call, self._actions[call.id]) for call in calls), self.folders)


def _in_order(lanes: Iterable[Lane]) -> list[ToolCall]:
    return sorted((call for lane in lanes for call in lane.tool_calls), key=attrgetter("line"))


def _newness(judged: AuditedCall) -> int:
    order = [None, "repeated", "in doubt", "artifact", "independent"]
    return order.index("in doubt" if judged.in_doubt else judged.kind)


def _names_a_tool(call: ToolCall, seen: Seen) -> bool:
    """This tells the worker's transcript from, say, a video's."""
    return any(short_name(name) in (call.result or "") for name in seen.tool_names)


def _same_name(one: Look, other: Look) -> bool:
    return one.sort == other.sort and one.key.rpartition("/")[2] == other.key.rpartition("/")[2]


def _is_covered(wanted: Lines, parts: list[Lines | None]) -> bool:
    unseen: float = wanted[0]
    for first, last in sorted(filter(None, parts)):
        if first <= unseen <= last:
            if last >= wanted[1]:
                return True
            unseen = last + 1
    return False


def _judge_diff(call: ToolCall, look: Look, seen: Seen, worker: str) -> AuditedCall | None:
    """A diff of other people's files shows nothing that the worker made."""
    shown = files_in_diff(call.result)
    if shown:
        change = last_of(seen.written.latest_by_ending(path, call.line) for path in shown)
    else:
        change = last_of(seen.change_under(path, call.line) for path in look.paths or ["."])
    return AuditedCall(call, "artifact", f"It looked at the changes that {worker} made.", change) if change else None


def _same_telling_result(call: ToolCall, seen: Seen) -> ToolCall | None:
    """The same tool gave the same answer: one too long for chance, or with only some arguments left out."""
    if not call.result:
        return None
    twin = seen.same_result(call)
    if not twin:
        return None
    if len(call.result) >= TELLING_CHARS and not call.is_error and "no output" not in call.result:
        return twin
    fewer, more = sorted((plain_arguments(call), plain_arguments(twin)), key=len)
    return twin if all(more.get(name) == value for name, value in fewer.items()) else None
