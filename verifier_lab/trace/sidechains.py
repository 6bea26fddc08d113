"""Finds the lane of a line in a saved transcript, which has no `parent_tool_use_id` to say so."""

from itertools import islice

from verifier_lab.trace.decoding import text_of, value_of
from verifier_lab.trace.hand_back import teammate_message_in
from verifier_lab.trace.lane_builder import LaneBuilder
from verifier_lab.trace.records import Body, Record


class Sidechains:
    def __init__(self, builder: LaneBuilder) -> None:
        self._tree = builder.tree
        self._by_agent = builder.subagents.lane_ids
        self._by_uuid: dict[str, str] = {}
        self._by_prompt: dict[str, list[str]] = {}  # lanes that may still be waiting for their first line
        self._indexed = 0
        self._taken: set[str] = set()
        self._latest = ""

    def lane_id(self, record: Record) -> str:
        """A subagent's line names its agent, or follows a line of the same lane, or repeats the call's prompt."""
        id = self._by_agent.get(record.agentId or "") or self._by_uuid.get(record.parentUuid or "")
        if id is None and record.parentUuid and not record.agentId:
            id = self._latest  # the line it follows was unreadable
        id = id or self._asked(_opening_words(record)) or f"agent-{record.agentId or record.uuid}"
        if record.agentId:
            self._by_agent[record.agentId] = id
        elif record.uuid:
            self._by_uuid[record.uuid] = id
        self._taken.add(id)
        self._latest = id
        return id

    def _asked(self, prompt: str) -> str | None:
        calls = self._tree.start_calls
        for call in reversed(list(islice(reversed(calls.values()), len(calls) - self._indexed))):
            self._by_prompt.setdefault(self._tree.by_id[call.id].prompt, []).append(call.id)
        self._indexed = len(calls)
        free = self._by_prompt[prompt] = [id for id in self._by_prompt.get(prompt, ()) if id not in self._taken]
        # A refused call is often tried again with the same prompt: it is the call still open that ran.
        return min(free, key=lambda id: (calls[id].is_error, calls[id].result is not None), default=None)


def _opening_words(record: Record) -> str:
    content = record.message.content if isinstance(record.message, Body) else ""
    text = content if isinstance(content, str) else text_of([value_of(block.text) for block in content])
    return sent[1] if (sent := teammate_message_in(text)) else text
