"""Puts each call, result and message of an `assistant` or `user` line in its lane."""

import re
from collections import Counter

from verifier_lab.trace.decoding import decode, text_in, text_of, value_of
from verifier_lab.trace.hand_back import notification_in, task_output_in, teammate_message_in
from verifier_lab.trace.model import SPAWN_TOOLS, Lane, Message, ToolCall
from verifier_lab.trace.records import NOTHING, Block, Body, HandBack, Notice, Record
from verifier_lab.trace.subagents import Subagents
from verifier_lab.trace.tree import LaneTree

HAND_BACK_TOOL = "SubagentHandback"
OUTPUT_TOOLS = ("TaskOutput", "AgentOutputTool")
# Calls that may start, resume or hear from an agent. Their text is read even when other text is not kept.
_ABOUT_AGENTS = frozenset({*SPAWN_TOOLS, *OUTPUT_TOOLS, HAND_BACK_TOOL, "SendMessage", "Skill"})
_HOOK_FEEDBACK = re.compile(r"(?:Subagent)?Stop hook feedback:\s?")
_REJECTED = re.compile(rb'"decision":\s*"reject"')
# Old versions mark a denied call only by the wording of its error.
_DENIAL = re.compile(
    r"Permission to use .{1,2000}? has been (?:auto-)?denied|Claude requested permissions to "
    r"|The user doesn't want to (?:proceed with this tool use|take this action)",
    re.DOTALL,
)


class LaneBuilder:
    def __init__(self, keep_text: bool) -> None:
        self.tree = LaneTree()
        self.subagents = Subagents(self.tree)
        self.is_transcript = False
        self.first_time: float | None = None
        self.last_time: float | None = None
        self._keep_text = keep_text
        self._calls: dict[str, ToolCall] = {}  # by the id in the trace; the latest, if an id was used twice
        self._skill_names: dict[str, str] = {}  # by call, since its arguments may not be kept
        self._reuses: Counter[str] = Counter()
        self._seen: set[int] = set()
        self._waiting: dict[str, list[tuple[Lane, ToolCall]]] = {}

    def lane(self, parent_tool_use_id: str | None) -> Lane:
        """The lane that a line belongs in: the main agent's, or the one opened by the call with this id."""
        if not parent_tool_use_id:
            return self.tree.main
        call = self._calls.get(parent_tool_use_id)
        if lane := self.tree.by_id.get(call.id if call else parent_tool_use_id):
            return lane
        if lane := self.subagents.resumed_by.get(parent_tool_use_id):
            return lane
        if waiting := self._waiting.get(parent_tool_use_id):  # other tools, such as Skill, can run an agent too
            caller, call = waiting[-1]
            return self.tree.start(call, caller)
        return self.tree.lane(parent_tool_use_id)

    def add(self, record: Record, body: Body, lane: Lane, line: int) -> None:
        time = None
        if record.timestamp or record.arrived_at is not None:
            time = record.time()
            self.first_time = self.first_time or time
            self.last_time = time or self.last_time
        if isinstance(body.content, str):
            self._add_words(record, body.content, lane, line, time)
            return
        for block in body.content:
            if block.type == "text":
                if record.type == "assistant":
                    self.subagents.last_words[lane.id] = block.text
                if self._keep_text or record.type == "user":
                    self._add_words(record, text_in(block.text), lane, line, time)
            elif block.type.endswith("tool_use"):  # `server_tool_use` is a call that the API ran itself
                self._add_call(block, body, lane, line, time)
            elif block.type.endswith("tool_result"):
                self._add_result(block, record, lane, line, time)
            elif block.type == "thinking" and self._keep_text:
                lane.thinking.append(Message("agent", text_in(block.thinking), line, time))

    def deny(self, tool_use_id: str | None) -> None:
        if call := self._calls.get(tool_use_id or ""):
            call.denied = True

    def name_agent(self, notice: Notice) -> None:
        """Shell commands are tasks too, so a `task_started` line never opens a lane."""
        call = self._calls.get(notice.tool_use_id or "")
        if call and (lane := self.tree.by_id.get(call.id)):
            lane.agent = notice.subagent_type or lane.agent  # the call may spell the name loosely
            self.subagents.lane_ids.setdefault(notice.task_id or call.id, call.id)

    def end_task(self, notice: Notice, line: int, time: float | None) -> None:
        self.subagents.end_task(notice, line, time, self._calls.get(notice.tool_use_id or ""))

    def _add_words(self, record: Record, text: str, lane: Lane, line: int, time: float | None) -> None:
        is_agents_own = record.type == "assistant"
        sender = None
        if not is_agents_own and (sent := teammate_message_in(text)):
            sender, text = sent
        if is_agents_own:
            message = Message("agent", text, line, time)
        elif notice := notification_in(text):
            self.end_task(notice, line, time)
            return
        elif sender and (teammate := self.subagents.find(sender)) and teammate.parent == lane.id:
            if not text.startswith('{"type"'):  # which says only that it is idle, or the like
                self.subagents.close(teammate, text, line, time)
            return
        elif prefix := _HOOK_FEEDBACK.match(text):
            lane.messages.append(Message("hook", text[prefix.end() :], line, time))
            return
        elif lane.id and not lane.messages and not lane.tool_calls and lane.prompt in ("", text):
            lane.prompt = text
            return
        else:
            message = Message("system" if record.isCompactSummary or record.isMeta else "user", text, line, time)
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
        if call.name in _ABOUT_AGENTS or call.id in self.tree.by_id:
            arguments = call.arguments or _arguments(block)
            if call.name == HAND_BACK_TOOL and lane.id:  # it is the agent's answer, not a part of its work
                self.subagents.hand_back_by_tool(lane, text_of(arguments.get("message")))
                return
            if call.name == "Skill":
                self._skill_names[call.id] = text_of(arguments.get("skill"))
            lane = self._start_or_resume(call, arguments, lane)
        lane.tool_calls.append(call)
        self._calls[block.id] = call
        self._waiting.setdefault(block.id, []).append((lane, call))

    def _start_or_resume(self, call: ToolCall, arguments: dict[str, object], caller: Lane) -> Lane:
        """Returns the lane that the call belongs in."""
        earlier = self.subagents.find(arguments.get("to" if call.name == "SendMessage" else "resume"))
        if earlier and earlier.parent == caller.id:
            self.subagents.resume(earlier, call)
        elif call.name in SPAWN_TOOLS or call.id in self.tree.by_id:
            is_new = call.id not in self.tree.by_id
            if not is_new and self.tree.is_inside(caller, call.id):  # an agent cannot start itself
                caller = self.tree.main
            lane = self.tree.start(call, caller)
            self.subagents.describe(lane, arguments)
            lane.in_file = not (is_new and self.is_transcript)
        return caller

    def _add_result(self, block: Block, record: Record, lane: Lane, line: int, time: float | None) -> None:
        waiting = self._waiting.pop(block.tool_use_id, None)
        if not waiting:
            return
        if len(waiting) == 1:
            caller, call = waiting[0]
        else:
            caller, call = waiting.pop(next((n for n, (its, _) in enumerate(waiting) if its is lane), 0))
            self._waiting[block.tool_use_id] = waiting
        about_an_agent = call.name in _ABOUT_AGENTS or call.id in self.tree.start_calls
        if not (self._keep_text or block.is_error or about_an_agent):
            call.result, call.result_line, call.result_time = "", line, time
            return
        text = text_in(block.content)
        if block.is_error:
            call.is_error = True
            decision = bytes(record.tool_result_meta) + bytes(record.permissionDecision)
            call.denied = call.denied or bool(_REJECTED.search(decision) or _DENIAL.match(text))
        if about_an_agent:
            self._hear_from_agent(call, caller, text, record, line, time)
        if call.id not in self.tree.start_calls:
            call.result = text if self._keep_text else ""
            call.result_line = line
            call.result_time = time

    def _hear_from_agent(
        self, call: ToolCall, caller: Lane, text: str, record: Record, line: int, time: float | None
    ) -> None:
        raw = record.toolUseResult if record.tool_use_result == NOTHING else record.tool_use_result
        details = decode(raw, HandBack)
        if call.name == "Skill" and details.agentId and call.id not in self.tree.start_calls:  # a forked skill
            self.tree.start(call, caller).in_file = not self.is_transcript
        lane = self.tree.by_id.get(call.id) if call.id in self.tree.start_calls else None
        if lane and call.name == "Skill":
            lane.agent = lane.agent or details.agentType or self._skill_names.get(call.id) or None
        if call.is_error:
            if lane:
                self.subagents.close(lane, text, line, time)
        elif lane := lane or (self.subagents.resumed_by.get(call.id) if call.name in SPAWN_TOOLS else None):
            self.subagents.take_result(lane, text, details, line, time)
        elif call.name in OUTPUT_TOOLS and (notice := task_output_in(text)):
            self.end_task(notice, line, time)


def _arguments(block: Block) -> dict[str, object]:
    given = value_of(block.input)
    if given is None:
        return {}
    return given if isinstance(given, dict) else {"input": given}
