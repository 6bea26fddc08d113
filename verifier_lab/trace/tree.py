"""Which lane started which. Whatever a trace claims, the lanes form a tree, and a parent is listed before its child."""

from collections import defaultdict

from verifier_lab.errors import BadInput
from verifier_lab.trace.limits import MAX_LANE_DEPTH
from verifier_lab.trace.model import Lane, ToolCall


class LaneTree:
    def __init__(self) -> None:
        self.main = Lane(None, "main")
        self.by_id: dict[str | None, Lane] = {None: self.main}  # in the order they were started
        self.start_calls: dict[str | None, ToolCall] = {}
        self.undone: set[str | None] = set()
        self._children: dict[str | None, list[Lane]] = defaultdict(list)

    def lane(self, id: str | None) -> Lane:
        """The lane with this id. Until the call that started it turns up, it hangs under the main lane."""
        if id not in self.by_id:
            self.by_id[id] = Lane(id, None, depth=1)
        return self.by_id[id]

    def start(self, call: ToolCall, parent: Lane) -> Lane:
        lane = self.lane(call.id)
        lane.parent = parent.id
        self.start_calls[call.id] = call
        self._children[parent.id].append(lane)
        self._place(lane, parent.depth + 1)
        return lane

    def is_inside(self, lane: Lane, id: str) -> bool:
        while lane.id not in (id, None):
            lane = self.by_id[lane.parent]
        return lane.id == id

    def undo_from(self, line: int) -> int:
        """Drop what the main agent did from this line on, with its subagents. Returns the number of calls."""
        main = self.main
        undone = [call for call in main.tool_calls if call.line >= line]
        del main.tool_calls[len(main.tool_calls) - len(undone) :]
        main.messages, main.thinking = ([m for m in said if m.line < line] for said in (main.messages, main.thinking))
        for call in undone:  # the list grows as it goes
            if self.start_calls.pop(call.id, None) and (lane := self.by_id.pop(call.id, None)):
                self.undone.add(call.id)
                undone += lane.tool_calls
        return len(undone)

    def _place(self, lane: Lane, depth: int) -> None:
        if depth > MAX_LANE_DEPTH:
            raise BadInput(f"The subagents in this trace nest deeper than the limit of {MAX_LANE_DEPTH} levels.")
        lane.depth = depth
        self.by_id[lane.id] = self.by_id.pop(lane.id)
        for child in self._children.get(lane.id, ()):
            self._place(child, depth + 1)
