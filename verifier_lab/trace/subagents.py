"""How a subagent's work ends. Claude Code has many ways to hand an answer back, and to put an agent to work again."""

from msgspec import Raw

from verifier_lab.trace.decoding import text_of, value_of
from verifier_lab.trace.hand_back import recorded_answer, stated_calls, unwrap_hand_back
from verifier_lab.trace.model import Lane, ToolCall
from verifier_lab.trace.records import NOTHING, HandBack, Notice
from verifier_lab.trace.tree import LaneTree

STILL_WORKING = ("async_launched", "teammate_spawned")


class Subagents:
    def __init__(self, tree: LaneTree) -> None:
        self.lane_ids: dict[str, str] = {}  # the `agentId` of a subagent to the id of its lane
        self.resumed_by: dict[str, Lane] = {}  # a call that put an earlier agent back to work, to that agent's lane
        self.last_words: dict[str | None, Raw] = {}  # by lane
        self._tree = tree
        self._named: dict[str, str] = {}  # the name that its parent gave an agent, to the id of its lane
        self._handed_back: dict[str | None, str] = {}
        self._in_background: set[str] = set()
        self._resumed: set[str | None] = set()
        self._early_endings: dict[str, Notice] = {}

    def find(self, id_or_name: object) -> Lane | None:
        key = str(id_or_name)
        return self._tree.by_id.get(self.lane_ids.get(key) or self._named.get(key) or "")

    def describe(self, lane: Lane, arguments: dict[str, object]) -> None:
        lane.agent = text_of(arguments.get("subagent_type")) or lane.agent
        lane.description = text_of(arguments.get("description"))
        lane.prompt = text_of(arguments.get("prompt")) or lane.prompt
        if lane.id and (name := text_of(arguments.get("name"))):
            self._named[name] = lane.id

    def resume(self, lane: Lane, call: ToolCall) -> None:
        self.resumed_by[call.id] = lane
        self._resumed.add(lane.id)

    def hand_back_by_tool(self, lane: Lane, message: str) -> None:
        """With `SubagentHandback`, the parent's result is only a note that the answer was delivered."""
        lane.answer = self._handed_back[lane.id] = message

    def take_result(self, lane: Lane, text: str, details: HandBack, line: int, time: float | None) -> None:
        """The result of the call that started this agent, or that resumed it and waited."""
        assert lane.id
        lane.agent = details.agentType or lane.agent
        if details.agentId:
            self.lane_ids.setdefault(details.agentId, lane.id)
            lane.agent_id = details.agentId
        early = self._early_endings.pop(lane.id, None)
        if details.status in STILL_WORKING or text.startswith("Async agent launched"):
            self._in_background.add(lane.id)
            if early:
                self.end_task(early, line, time, self._tree.start_calls.get(lane.id))
        else:
            self._count(lane, stated_calls(text) if details.totalToolUseCount is None else details.totalToolUseCount)
            self.close(lane, recorded_answer(details) or unwrap_hand_back(text), line, time)

    def end_task(self, notice: Notice, line: int, time: float | None, started_by: ToolCall | None = None) -> None:
        """A notice that an agent has ended. It names the call that started it, or only the agent."""
        lane = (self._tree.by_id.get(started_by.id) if started_by else None) or self.find(notice.task_id)
        if lane is None or lane.id is None or (call := self._tree.start_calls.get(lane.id)) is None:
            return
        resumed = lane.id in self._resumed
        if lane.id not in self._in_background and not resumed:
            self._early_endings[lane.id] = notice  # a quick agent can end before its launch is reported
            return
        call.is_error = notice.status != "completed"
        text = unwrap_hand_back(notice.summary)
        if not call.is_error and not notice.summary_is_report:  # in older versions the summary is only a title
            text = text_of(value_of(self.last_words.get(lane.id, NOTHING))) or text
        usage = notice.usage
        if time is None and call.time is not None and usage and usage.duration_ms and not resumed:
            time = call.time + usage.duration_ms / 1000
        self._count(lane, usage.tool_uses if usage else None)
        self.close(lane, text, line, time)

    def close(self, lane: Lane, text: str, line: int, time: float | None) -> None:
        answer = self._handed_back.pop(lane.id, text)
        if call := self._tree.start_calls.get(lane.id):
            call.result = text if call.is_error else answer
            call.result_line = line
            call.result_time = time
        lane.answer = None if call and call.is_error else answer

    def _count(self, lane: Lane, stated: int | None) -> None:
        if stated is not None:  # Claude Code counts the hand-back as a call, and a lane does not
            lane.stated_calls = max(lane.stated_calls or 0, stated - (lane.id in self._handed_back))
