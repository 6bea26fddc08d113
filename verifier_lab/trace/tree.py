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

    def _place(self, lane: Lane, depth: int) -> None:
        if depth > MAX_LANE_DEPTH:
            raise BadInput(f"The subagents in this trace nest deeper than the limit of {MAX_LANE_DEPTH} levels.")
        lane.depth = depth
        self.by_id[lane.id] = self.by_id.pop(lane.id)
        for child in self._children.get(lane.id, ()):
            self._place(child, depth + 1)
