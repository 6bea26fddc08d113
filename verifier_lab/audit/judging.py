"""The kind of one call of a checker: `repeated`, `artifact` or `independent`, with the worker's call behind it."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from operator import attrgetter
from typing import Literal

from msgspec import Struct

from verifier_lab.audit.actions import SHELLS, Action, Look, path_of, plain_arguments, tool_action
from verifier_lab.audit.evidence import Evidence, latest
from verifier_lab.audit.shell import shell_action
from verifier_lab.trace import Lane, ToolCall, Trace

Kind = Literal["repeated", "artifact", "independent"]
KINDS: tuple[Kind, ...] = ("repeated", "artifact", "independent")  # from the least new to the most
TELLING_CHARS = 40  # a shorter result, such as "No matches found", could come from any question
SORT_WORDS = {"file": "file", "address": "address", "query": "search", "call": "call"}


class AuditedCall(Struct, frozen=True, gc=False):
    call: ToolCall
    kind: Kind | None  # None for bookkeeping, for a call that showed nothing, and where the trace cannot tell
    reason: str
    worker_call: ToolCall | None = None


class Judge:
    """Judges the calls of one trace. What it works out about a call or a lane, it works out once."""

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.folders = {path_of(folder) for folder in trace.folders}
        self._actions = {call.id: _action_of(call) for lane in trace.lanes for call in lane.tool_calls}
        self._evidence: dict[str | None, Evidence] = {}
        self._children: dict[str | None, list[Lane]] = defaultdict(list)
        for lane in trace.lanes[1:]:
            self._children[lane.parent].append(lane)

    def action(self, call: ToolCall) -> Action:
        return self._actions[call.id]

    def team(self, lane: Lane, without: Lane | None = None) -> list[Lane]:
        """A subagent with the helpers that it started. The main agent stands alone, since it started everyone."""
        team = [lane]
        for member in team if lane.id else ():  # the list grows as it goes
            team += (helper for helper in self._children[member.id] if helper is not without)
        return team

    def evidence(self, worker: Lane, checker: Lane) -> Evidence:
        if checker.parent == worker.id and worker.id:  # its own checker is no part of its work
            return self._gather(self.team(worker, without=checker))
        if worker.id not in self._evidence:
            self._evidence[worker.id] = self._gather(self.team(worker))
        return self._evidence[worker.id]

    def judge(self, call: ToolCall, seen: Evidence, worker: str) -> AuditedCall:
        """Of all that a call looked at, the newest thing decides."""
        action = self._actions[call.id]
        if not action.looks:
            why = "It failed, so it showed nothing." if _showed_nothing(call) else "It looked at nothing."
            return AuditedCall(call, None, "It changed something, and looked at nothing." if action.writes else why)
        judged = [AuditedCall(call, *self._judge_look(call, look, seen, worker)) for look in action.looks]
        return judged[0] if len(judged) == 1 else max(judged, key=lambda each: KINDS.index(each.kind or "repeated"))

    def repeats(self) -> dict[str, Lane]:
        """For each call that repeats one in another lane, the lane that made the observation first."""
        lane_of = {call.id: lane for lane in self.trace.lanes for call in lane.tool_calls}
        everyone, found = self._gather(self.trace.lanes), dict[str, Lane]()
        for call in sorted((call for lane in self.trace.lanes for call in lane.tool_calls), key=attrgetter("line")):
            looks, lane = self._actions[call.id].looks, lane_of[call.id]
            if looks and (twin := everyone.same_look(looks[0], call.line) or everyone.same_result(call)):
                first = found.get(twin.id) or lane_of[twin.id]
                if first is not lane and self.judge(call, self.evidence(first, lane), "").kind == "repeated":
                    found[call.id] = first
        return found

    def _judge_look(self, call: ToolCall, look: Look, seen: Evidence, worker: str) -> tuple[Kind, str, ToolCall | None]:
        line = call.line
        if look.sort == "transcript" or ("transcript" in call.name and _names_a_tool(call, seen)):
            return "repeated", f"It read a transcript, which shows what {worker} saw.", None
        if look.sort == "file" and (maker := seen.maker_of(look.key, line)):
            return "artifact", f"It opened {look.key}, which {worker} made with {maker.short_name}.", maker
        if look.sort in ("diff", "history") and (change := _change_behind(look, seen, line)):
            return (
                "artifact",
                f"It looked at the changes that {worker} made, the last with {change.short_name}.",
                change,
            )
        twin, how = seen.same_look(look, line), f"the same {SORT_WORDS.get(look.sort, 'command')}"
        if twin is None and look.sort != "file" and (twin := _same_telling_result(call, seen)):
            how = "the same result"
        change = self._change_since(twin, look, seen, line) if twin else None
        if twin and not change:
            return "repeated", f"It has {how} as {worker}'s {twin.short_name}, and no write lies between them.", twin
        for path in look.paths if look.sort == "call" else ():
            if maker := seen.maker_of(path, line):
                return "artifact", f"It was given {path}, which {worker} made with {maker.short_name}.", maker
        if twin and change:
            written = f"{change.short_name} changed {self._actions[change.id].writes[0] or 'something'}"
            return "independent", f"It has {how} as {worker}'s {twin.short_name}, but since then {written}.", twin
        return "independent", f"No call of {worker} saw or made this.", None

    def _change_since(self, earlier: ToolCall, look: Look, seen: Evidence, line: int) -> ToolCall | None:
        """A write, by any agent, that could have changed what the earlier call saw."""
        if look.sort == "address" and not look.key.startswith(("localhost", "127.")):
            return None
        if look.sort == "file":
            changes = [self._changes.written.latest(look.key, line)]
        else:
            changes = [latest(seen.writes, line), latest(self._changes_but_notes, line)]
        return next((change for change in changes if change and change.line > earlier.line), None)

    @cached_property
    def _changes_but_notes(self) -> list[ToolCall]:
        """A reviewer's notes do not make the next run of the tests a new one."""
        return [c for c in self._changes.writes if not all(path.endswith(".md") for path in self._actions[c.id].writes)]

    @cached_property
    def _changes(self) -> Evidence:
        calls = (call for lane in self.trace.lanes for call in lane.tool_calls if self._actions[call.id].writes)
        steps = [(call, Action(writes=self._actions[call.id].writes)) for call in sorted(calls, key=attrgetter("line"))]
        return Evidence(steps, self.folders)

    def _gather(self, lanes: Iterable[Lane]) -> Evidence:
        calls = sorted((call for lane in lanes for call in lane.tool_calls), key=attrgetter("line"))
        return Evidence(((call, self._actions[call.id]) for call in calls), self.folders)


def _action_of(call: ToolCall) -> Action:
    if _showed_nothing(call):
        return Action()
    command = call.arguments.get("command")
    return shell_action(command) if call.name in SHELLS and isinstance(command, str) else tool_action(call)


def _showed_nothing(call: ToolCall) -> bool:
    """A shell's error is still an observation: that is how a failing test looks."""
    return call.denied or (call.is_error and (call.name not in SHELLS or "No such tool" in (call.result or "")))


def _names_a_tool(call: ToolCall, seen: Evidence) -> bool:
    """This tells the worker's transcript from, say, a video's."""
    return any(name in (call.result or "") for name in seen.tool_names)


def _change_behind(look: Look, seen: Evidence, line: int) -> ToolCall | None:
    """The worker's last write that a diff can show. One that is limited to other people's files shows none."""
    if not look.paths:
        return latest(seen.writes, line)
    return next(filter(None, (seen.written.latest_under(path, line) for path in look.paths)), None)


def _same_telling_result(call: ToolCall, seen: Evidence) -> ToolCall | None:
    """The same tool gave the same answer: one too long for chance, or with only some arguments left out."""
    if not call.result or not (twin := seen.same_result(call)):
        return None
    if len(call.result) >= TELLING_CHARS and not call.is_error and "no output" not in call.result:
        return twin
    fewer, more = sorted((plain_arguments(call), plain_arguments(twin)), key=len)
    return twin if all(more.get(name) == value for name, value in fewer.items()) else None
