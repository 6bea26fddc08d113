"""What only a saved transcript needs: finding the lane of a line, and dropping lines that are copies or were undone."""

from itertools import islice

from verifier_lab.trace.decoding import text_of, value_of
from verifier_lab.trace.hand_back import teammate_message_in
from verifier_lab.trace.lane_builder import LaneBuilder
from verifier_lab.trace.records import Body, Record


class Sidechains:
    """Finds the lane of a line, since a transcript has no `parent_tool_use_id` to say so."""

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
    sent = teammate_message_in(text)
    return sent[1] if sent else text


class History:
    """Knows the lines that are not an agent's own work."""

    def __init__(self) -> None:
        self._owners: dict[object, str | None] = {}  # a line or a reply, to the subagent file that first held it
        self._inherited_calls: set[str] = set()
        self._prompts: dict[str, int] = {}  # the line of the user's prompt that follows each line

    def is_repeat(self, record: Record, agent_id: str | None) -> bool:
        """A resumed session can write its history into the transcript again."""
        key = hash((record.uuid, agent_id))
        repeat = record.uuid is not None and key in self._owners
        self._owners[key] = agent_id
        return repeat

    def is_inherited(self, record: Record, agent_id: str | None) -> bool:
        """The file of a fork, or of a side question, opens with a copy of its parent's history."""
        body = record.message
        if not isinstance(body, Body):
            return False
        blocks = [] if isinstance(body.content, str) else body.content
        copied = False
        if body.id and record.type == "assistant":
            reply = hash((body.id, *((block.id, bytes(block.text)) for block in blocks)))
            copied = self._owners.setdefault(reply, agent_id) != agent_id
        if agent_id is None:
            return False
        if copied or (record.uuid and hash((record.uuid, None)) in self._owners):
            self._inherited_calls.update(block.id for block in blocks if block.id)
            return True
        return any(block.tool_use_id in self._inherited_calls for block in blocks)

    def begin_file(self) -> None:
        self._inherited_calls.clear()

    def rewinds_to(self, record: Record, line: int) -> int | None:
        """Two prompts that follow the same line mean a rewind. Returns the line where the undone branch began."""
        if not record.parentUuid:
            return None
        earlier = self._prompts.get(record.parentUuid)
        self._prompts[record.parentUuid] = line
        return earlier
