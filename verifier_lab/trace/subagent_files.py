"""A saved transcript keeps each subagent in a file of its own. This reads those files into its lanes, in one order."""

import math
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path, PureWindowsPath

from msgspec import Struct

from verifier_lab.trace.decoding import decode
from verifier_lab.trace.model import Lane
from verifier_lab.trace.reader import TraceReader
from verifier_lab.trace.records import AgentMeta
from verifier_lab.trace.splitting import Splitter
from verifier_lab.trace.tree import LaneTree

Opener = Callable[[], Iterable[bytes]]  # gives a file's bytes, in chunks
META_SUFFIX = ".meta.json"
# A time, then the lines of the calls that lead to the event, then its own line. The lines settle ties, and with no
# times at all they put a subagent's steps directly after the call that started it.
Place = tuple[float, tuple[int, ...]]


def bare_name(name: str) -> str:
    return PureWindowsPath(name).name  # splits on both kinds of slash


def is_subagent_file(name: str) -> bool:
    return name.startswith("agent-") and name.endswith((".jsonl", META_SUFFIX))


def agent_id_of(name: str) -> str:
    return name.removeprefix("agent-").removesuffix(".jsonl")


def files_beside(transcript: Path, agent_ids: Iterable[str] | None) -> list[Path]:
    """Paths come from listing the folder, never from an id in the trace, and links that lead out are not followed."""
    folder = transcript.resolve().parent
    found = sorted((folder / transcript.resolve().stem / "subagents").rglob("agent-*"))
    # Some versions keep the subagents of every session together, next to the transcripts.
    named = set(agent_ids or ())
    together = (path for path in folder.glob("agent-*.jsonl") if path.name != transcript.name)
    found += [path for path in together if agent_ids is None or agent_id_of(path.name) in named]
    return [
        path for path in found if is_subagent_file(path.name) and path.is_file() and folder in path.resolve().parents
    ]


class _Session(Struct):
    sessionId: str | None = None


def of_other_sessions(files: Mapping[str, bytes]) -> set[str]:
    """Those subagents' files among these that the transcript among them does not account for."""
    transcripts = [data for name, data in files.items() if not (is_subagent_file(name) or name.endswith(META_SUFFIX))]
    agents = {name: data for name, data in files.items() if is_subagent_file(name) and name.endswith(".jsonl")}
    if not (transcripts and agents):
        return set()
    reader = TraceReader()
    reader.feed(transcripts[0])
    reader.finish()
    named = set(reader.builder.subagents.lane_ids)
    read_subagents(reader, {name: partial(iter, [data]) for name, data in files.items() if is_subagent_file(name)})
    own_sessions = _sessions_in(transcripts[0])

    def belongs(name: str) -> bool:
        if agent_id_of(name) in named:  # a resumed session has a new id, and still names its earlier agents
            return True
        if own_sessions and (sessions := _sessions_in(agents[name])):
            return bool(sessions & own_sessions)
        return reader.builder.subagents.lane_ids.get(agent_id_of(name)) in reader.builder.tree.start_calls

    return {name for name in agents if not belongs(name)}


def _sessions_in(data: bytes) -> set[str]:
    lines = Splitter().feed(data, final=True)
    return {session for _, line in lines if (session := decode(line, _Session).sessionId)}


def read_subagents(reader: TraceReader, files: Mapping[str, Opener]) -> None:
    tree, lane_ids = reader.builder.tree, reader.builder.subagents.lane_ids
    unread = {agent_id_of(name): name for name in sorted(files) if name.endswith(".jsonl")}
    if not unread:
        return
    agent_types = {}
    for agent_id in unread:
        if open_meta := files.get(f"agent-{agent_id}{META_SUFFIX}"):
            meta = _read_meta(open_meta)
            agent_types[agent_id] = meta.agentType
            if meta.toolUseId:
                lane_ids[agent_id] = meta.toolUseId
    while unread:
        # A nested subagent's link is in its parent's file, so files with a known link go first.
        for agent_id in [id for id in unread if id in lane_ids] or [next(iter(unread))]:
            _read_file(reader, agent_id, files, unread.pop(agent_id))
    for agent_id, agent_type in agent_types.items():
        if lane := tree.by_id.get(lane_ids.get(agent_id, "")):
            lane.agent = lane.agent or agent_type
    # Claude Code runs helpers of its own, which no call started and which call nothing.
    tree.by_id = {id: lane for id, lane in tree.by_id.items() if not id or id in tree.start_calls or lane.tool_calls}
    _renumber(tree)


def _read_meta(open_meta: Opener) -> AgentMeta:
    try:
        return decode(next(iter(open_meta()), b""), AgentMeta)
    except OSError:
        return AgentMeta()


def _read_file(reader: TraceReader, agent_id: str, files: Mapping[str, Opener], name: str) -> None:
    reader.begin_subagent_file(name, agent_id)
    try:
        for chunk in files[name]():
            reader.feed(chunk)
    except OSError as error:
        reader.report(1, f"cannot be read ({error.strerror})")
    reader.finish()


def _renumber(tree: LaneTree) -> None:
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
            call.line = new[call.line]
            call.result_line = call.result_line and new[call.result_line]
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
        if call:
            return call.line
        return min(_times(lane), default=0) if lane.id else 0

    tree.by_id = {lane.id: lane for lane in sorted(tree.by_id.values(), key=started)}
