"""Lines of a saved transcript that are not an agent's own work: copies of earlier ones, and undone branches."""

from verifier_lab.trace.records import Body, Record


class History:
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
        if not isinstance(body := record.message, Body):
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
        earlier, self._prompts[record.parentUuid] = self._prompts.get(record.parentUuid), line
        return earlier
