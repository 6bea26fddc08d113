"""Puts each call, result and message of an `assistant` or `user` line in its lane."""

import re
from collections import Counter

from verifier_lab.trace.decoding import decode, text_of, value_of
from verifier_lab.trace.hand_back import notification_in, recorded_answer, unwrap_hand_back
from verifier_lab.trace.model import SPAWN_TOOLS, Lane, Message, ToolCall
from verifier_lab.trace.records import NOTHING, Block, Body, HandBack, Notice, Record
from verifier_lab.trace.tree import LaneTree

_HOOK_FEEDBACK = re.compile(r"(?:Subagent)?Stop hook feedback:\s?")
_REJECTED = re.compile(rb'"decision":\s*"reject"')
# Old versions mark a denied call only by the wording of its error.
_DENIAL = re.compile(
    r"Permission to use .{1,2000}? has been (?:auto-)?denied|Claude requested permissions to "
    r"|The user doesn't want to (?:proceed with this tool use|take this action)",
    re.DOTALL,
)


class Conversation:
    def __init__(self, keep_text: bool) -> None:
        self.tree = LaneTree()
        self.lane_ids: dict[str, str] = {}  # the `agentId` of a subagent to the id of its lane
        self.first_time: float | None = None
        self.last_time: float | None = None
        self._keep_text = keep_text
        self._calls: dict[str, ToolCall] = {}  # by the id in the trace; the latest, if an id was used twice
        self._reuses: Counter[str] = Counter()
        self._seen: set[int] = set()
        self._waiting: dict[str, list[tuple[Lane, ToolCall]]] = {}
        self._in_background: set[str] = set()
        self._endings: dict[str, Notice] = {}

    def lane(self, parent_tool_use_id: str | None) -> Lane:
        """The lane that a line belongs in: the main agent's, or the one opened by the call with this id."""
        if not parent_tool_use_id:
            return self.tree.main
        call = self._calls.get(parent_tool_use_id)
        if lane := self.tree.by_id.get(call.id if call else parent_tool_use_id):
            return lane
        if waiting := self._waiting.get(parent_tool_use_id):  # other tools, such as Skill, can run an agent too
            caller, call = waiting[-1]
            return self.tree.start(call, caller)
        return self.tree.lane(parent_tool_use_id)

    def add(self, record: Record, body: Body, lane: Lane, line: int) -> None:
        time = None
        if record.timestamp or record.arrived_at is not None:
            time = record.time()
            self.first_time, self.last_time = self.first_time or time, time or self.last_time
        if isinstance(body.content, str):
            self._add_words(record, body.content, lane, line, time)
            return
        for block in body.content:
            if block.type == "tool_use":
                self._add_call(block, body, lane, line, time)
            elif block.type == "tool_result":
                self._add_result(block, record, lane, line, time)
            elif block.type == "text" and (self._keep_text or record.type == "user"):
                self._add_words(record, text_of(value_of(block.text)), lane, line, time)
            elif block.type == "thinking" and self._keep_text:
                lane.thinking.append(Message("agent", text_of(value_of(block.thinking)), line, time))

    def deny(self, tool_use_id: str | None) -> None:
        if call := self._calls.get(tool_use_id or ""):
            call.denied = True

    def name_agent(self, notice: Notice) -> None:
        """Shell commands are tasks too, so a `task_started` line never opens a lane."""
        if (call := self._calls.get(notice.tool_use_id or "")) and (lane := self.tree.by_id.get(call.id)):
            lane.agent = lane.agent or notice.subagent_type

    def end_task(self, notice: Notice, line: int, time: float | None) -> None:
        call = self._calls.get(notice.tool_use_id or self.lane_ids.get(notice.task_id, ""))
        if call is None or call.id not in self.tree.by_id:
            return
        if call.id not in self._in_background:
            self._endings[call.id] = notice  # a quick agent can end before its launch is reported
            return
        lane = self.tree.by_id[call.id]
        call.is_error = notice.status != "completed"
        text = unwrap_hand_back(notice.summary)
        if not call.is_error and not notice.summary_is_report:  # in older versions the summary is only a title
            text = next((said.text for said in reversed(lane.messages) if said.speaker == "agent"), text)
        self._close(call, text, line, time)

    def _add_words(self, record: Record, text: str, lane: Lane, line: int, time: float | None) -> None:
        if record.type == "assistant":
            message = Message("agent", text, line, time)
        elif notice := notification_in(text):
            self.end_task(notice, line, time)
            return
        elif prefix := _HOOK_FEEDBACK.match(text):
            message = Message("hook", text[prefix.end() :], line, time)
        elif lane.id and not lane.messages and not lane.tool_calls and lane.prompt in ("", text):
            lane.prompt = text
            return
        else:
            message = Message("user", text, line, time)
        if self._keep_text and text.strip():
            lane.messages.append(message)

    def _add_call(self, block: Block, body: Body, lane: Lane, line: int, time: float | None) -> None:
        fingerprint = hash((block.id, block.name, bytes(block.input), body.id, lane.id))
        if block.id and fingerprint in self._seen:  # the same line again, not another call
            return
        self._seen.add(fingerprint)
        call = ToolCall(block.id, block.name or "unnamed", {}, line, time)
        if not block.id or block.id in self._calls:  # views find a call and its lane by id, so each needs its own
            self._reuses[block.id] += 1
            call.id = f"{block.id}#{self._reuses[block.id] + 1}"
        if self._keep_text:
            call.arguments = _arguments(block)
        if call.name in SPAWN_TOOLS or call.id in self.tree.by_id:
            if call.id in self.tree.by_id and self.tree.is_inside(lane, call.id):  # an agent cannot start itself
                lane = self.tree.main
            _describe(self.tree.start(call, lane), call.arguments or _arguments(block))
        lane.tool_calls.append(call)
        self._calls[block.id] = call
        self._waiting.setdefault(block.id, []).append((lane, call))

    def _add_result(self, block: Block, record: Record, lane: Lane, line: int, time: float | None) -> None:
        waiting = self._waiting.pop(block.tool_use_id, None)
        if not waiting:
            return
        if len(waiting) == 1:
            _, call = waiting[0]
        else:
            _, call = waiting.pop(next((n for n, (caller, _) in enumerate(waiting) if caller is lane), 0))
            self._waiting[block.tool_use_id] = waiting
        started_an_agent = call.id in self.tree.start_calls
        if not (self._keep_text or block.is_error or started_an_agent):
            call.result, call.result_line, call.result_time = "", line, time
            return
        text = text_of(value_of(block.content))
        if block.is_error:
            call.is_error = True
            decision = bytes(record.tool_result_meta) + bytes(record.permissionDecision)
            call.denied = call.denied or bool(_REJECTED.search(decision) or _DENIAL.match(text))
        elif started_an_agent:
            self._hand_back(call, text, record, line, time)
            return
        self._close(call, text, line, time)

    def _hand_back(self, call: ToolCall, text: str, record: Record, line: int, time: float | None) -> None:
        details = record.toolUseResult if record.tool_use_result == NOTHING else record.tool_use_result
        hand_back = decode(details, HandBack)
        lane = self.tree.by_id[call.id]
        lane.agent = lane.agent or hand_back.agentType
        if hand_back.agentId:
            self.lane_ids.setdefault(hand_back.agentId, call.id)
        if hand_back.status == "async_launched" or text.startswith("Async agent launched"):
            self._in_background.add(call.id)
            if ending := self._endings.pop(call.id, None):
                self.end_task(ending, line, time)
        else:
            self._endings.pop(call.id, None)
            self._close(call, recorded_answer(hand_back) or unwrap_hand_back(text), line, time)

    def _close(self, call: ToolCall, text: str, line: int, time: float | None) -> None:
        call.result, call.result_line, call.result_time = text if self._keep_text else "", line, time
        if lane := self.tree.by_id.get(call.id):
            lane.answer = None if call.is_error else call.result


def _arguments(block: Block) -> dict[str, object]:
    given = value_of(block.input)
    return given if isinstance(given, dict) else {} if given is None else {"input": given}


def _describe(lane: Lane, arguments: dict[str, object]) -> None:
    lane.agent = text_of(arguments.get("subagent_type")) or lane.agent
    lane.description = text_of(arguments.get("description"))
    lane.prompt = text_of(arguments.get("prompt")) or lane.prompt
