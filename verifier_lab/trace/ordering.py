"""One order for events that were read from several files, each with line numbers of its own."""

import math

from verifier_lab.trace.model import Lane
from verifier_lab.trace.tree import LaneTree

# A time, then the lines of the calls that lead to the event, then its own line. The lines settle ties, and with no
# times at all they put a subagent's steps directly after the call that started it.
Place = tuple[float, tuple[int, ...]]


def renumber(tree: LaneTree) -> None:
    """Number events by time, keeping each lane's own order and keeping a subagent between its call and its result."""
    places: dict[str | None, dict[int, Place]] = {}
    windows: dict[str | None, tuple[float, float]] = {}
    for count, lane in enumerate(tree.by_id.values()):
        earliest, latest = -math.inf, math.inf
        path: tuple[int, ...] = ()
        if call := tree.start_calls.get(lane.id):
            earliest, path = places[lane.parent][call.line]
            latest = places[lane.parent][call.result_line][0] if call.result_line else windows[lane.parent][1]
        windows[lane.id] = earliest, latest
        places[lane.id] = {}
        for line, time in sorted(_times(lane).items()):
            earliest = min(max(earliest, time or earliest), latest)
            places[lane.id][line] = earliest, (*path, count, line)

    in_order = sorted(place for lane_places in places.values() for place in lane_places.values())
    numbers = {place: number for number, place in enumerate(in_order, 1)}
    for lane in tree.by_id.values():
        new = {line: numbers[place] for line, place in places[lane.id].items()}
        for message in (*lane.messages, *lane.thinking):
            message.line = new[message.line]
        for call in lane.tool_calls:
            call.line, call.result_line = new[call.line], call.result_line and new[call.result_line]
    _sort_lanes(tree)


def _times(lane: Lane) -> dict[int, float | None]:
    times = {message.line: message.time for message in (*lane.messages, *lane.thinking)}
    for call in lane.tool_calls:
        times[call.line] = call.time
        if call.result_line:
            times[call.result_line] = call.result_time
    return times


def _sort_lanes(tree: LaneTree) -> None:
    def started(lane: Lane) -> int:
        call = tree.start_calls.get(lane.id)
        return call.line if call else min(_times(lane), default=0) if lane.id else 0

    tree.by_id = {lane.id: lane for lane in sorted(tree.by_id.values(), key=started)}
