"""Seeded by the profile in conftest.py."""

import itertools
import json

import msgspec
from hypothesis import given
from hypothesis import strategies as st

from tests.trace.lines import DONE, INIT, RUN, call, calls_by_lane, jsonl, result, spawn, system
from verifier_lab.trace import TraceReader, lanes_table, read_trace, read_uploads

AWKWARD_TEXT = st.text('a "\\{}[],\n\ré\u2028🔬', max_size=8)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["", "A", "a1", "user", "\ud83d"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["type", "text", "content"]), inner),
    max_leaves=4,
)


@st.composite
def runs(draw):
    """The lines of a run with its lanes interleaved at random, and each lane's parent."""
    parents, scripts = {}, {None: []}
    for n in range(draw(st.integers(1, 15))):
        lane, id = draw(st.sampled_from(list(scripts))), f"call{n}"
        if draw(st.booleans()):
            parents[id], scripts[id] = lane, []
            scripts[lane].append(spawn(id, lane=lane))
        else:
            scripts[lane].append(call(id, lane=lane, arguments={"text": draw(AWKWARD_TEXT)}))
        scripts[lane].append(result(id, f"result of {id}", lane))
    turns = draw(st.permutations([lane for lane, script in scripts.items() for _ in script]))
    return [scripts[lane].pop(0) for lane in turns], parents


@st.composite
def files(draw):
    """A run's lines, its bytes in some layout and encoding, and the byte at which each message is complete."""
    lines, _ = draw(runs())
    opening, separator = draw(st.sampled_from([("", "\n"), ("", "\r\n"), ("[", ","), ("A banner\n[\n", ",\n")]))
    indent, encoding = draw(st.sampled_from([None, 2])), draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
    text, ends = opening, []
    for message in lines:
        text += json.dumps(message, indent=indent, ensure_ascii=False)
        ends.append(len(text.encode(encoding)))
        text += separator
    return lines, text.encode(encoding), ends


def calls_in(lines):
    found = {}
    for message in lines:
        if message["type"] == "assistant":
            block = message["message"]["content"][0]
            found.setdefault(message["parent_tool_use_id"], []).append((block["id"], block["input"]))
    return found


def calls_read(trace):
    return {lane.id: [(c.id, c.arguments) for c in lane.tool_calls] for lane in trace.lanes if lane.tool_calls}


def fed(chunks):
    reader = TraceReader()
    for chunk in chunks:
        reader.feed(chunk)
    reader.finish()
    return reader.trace


@given(runs())
def test_any_interleaving_of_lanes_gives_the_same_tree_calls_and_results(run):
    lines, parents = run
    trace = read_trace(lines)
    assert calls_read(trace) == calls_in(lines)
    assert {lane.id: lane.parent for lane in trace.lanes[1:]} == parents
    assert all(call.result == f"result of {call.id}" for lane in trace.lanes for call in lane.tool_calls)
    depths = {None: 0}
    for lane in trace.lanes[1:]:
        depths[lane.id] = depths[lane.parent] + 1
        assert lane.depth == depths[lane.id]


@given(files(), st.lists(st.integers(1, 300), min_size=1, max_size=5))
def test_any_chunking_gives_the_same_trace(file, sizes):
    lines, data, _ = file
    cuts = itertools.takewhile(lambda cut: cut < len(data), itertools.accumulate(itertools.cycle(sizes)))
    trace = fed(data[start:end] for start, end in itertools.pairwise([0, *cuts, len(data)]))
    assert trace == fed([data]) and calls_read(trace) == calls_in(lines)


@given(files(), st.data())
def test_any_cut_off_keeps_exactly_the_complete_calls(file, data):
    lines, whole, ends = file
    cut = data.draw(st.integers(0, len(whole)) | st.sampled_from(ends))
    assert calls_read(fed([whole[:cut]])) == calls_in(m for m, end in zip(lines, ends, strict=True) if end <= cut)


@given(st.binary(max_size=60) | st.text('{}[]",:\\\n a', max_size=60).map(str.encode))
def test_noise_reads_the_same_whole_or_byte_by_byte(noise):
    assert fed([noise]) == fed(bytes([byte]) for byte in noise)


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


@given(JSON)
def test_any_value_in_any_field_raises_nothing_and_spares_the_other_lines(value):
    lines = [
        INIT | {"mcp_servers": [{"name": "lab", "status": "failed"}]},
        *RUN[1:4],
        result("A", timestamp="", arrived_at=1, tool_use_result={"agentId": "a", "content": [], "harnessNoteCount": 0}),
        system("api_retry", attempt=1, error_status=1),
        DONE | {"total_cost_usd": 1, "duration_ms": 1, "errors": [], "permission_denials": [{"tool_use_id": "a1"}]},
    ]
    lines = json.loads(json.dumps(lines))
    for holder, key in list(places(lines)):
        holder[key], before = value, holder[key]
        trace = read_trace([call("first"), *lines, call("last")])
        holder[key] = before
        assert {"first", "last"} <= set(calls_by_lane(trace)[None])
        msgspec.json.encode([trace, lanes_table(trace)])


@given(runs(), st.randoms(use_true_random=False))
def test_whatever_the_clocks_say_a_transcripts_subagents_stay_inside_their_calls(run, random):
    uploads = {"run.jsonl": jsonl(INIT | {"isSidechain": False})}
    for message in run[0]:
        lane = message.pop("parent_tool_use_id")
        name = f"agent-{lane}.jsonl" if lane else "run.jsonl"
        message |= {"isSidechain": bool(lane), "arrived_at": random.choice([None, 1, 2, 3, 4])}
        uploads[name] = uploads.get(name, b"") + jsonl(message)
        uploads[f"agent-{lane}.meta.json"] = jsonl({"toolUseId": lane})
    trace = read_uploads(uploads)
    starts = {call.id: call for lane in trace.lanes for call in lane.tool_calls}
    assert len(starts) == len(run[0]) // 2
    for lane in trace.lanes:
        numbers = [number for call in lane.tool_calls for number in (call.line, call.result_line)]
        if lane.id:
            numbers = [starts[lane.id].line, *numbers, starts[lane.id].result_line]
        assert numbers == sorted(set(numbers))
