"""A saved transcript keeps each subagent in a file of its own. This finds those files and reads them into its lanes."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path, PureWindowsPath

from verifier_lab.trace.decoding import decode
from verifier_lab.trace.ordering import renumber
from verifier_lab.trace.reader import TraceReader
from verifier_lab.trace.records import AgentMeta

Opener = Callable[[], Iterable[bytes]]  # gives a file's bytes, in chunks
META_SUFFIX = ".meta.json"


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
    renumber(tree)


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
