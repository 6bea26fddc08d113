import json

import msgspec
import pytest

from tests.trace.lines import DONE, INIT, RUN, call, calls_by_lane, jsonl, line, result, spawn
from verifier_lab.trace import limits, read_trace


@pytest.mark.parametrize(
    ("damaged", "reason"),
    [
        (b"Welcome to the server", "not a JSON object: Welcome"),
        (b'{"type": "assistant", "mess', "cut off"),
        (b'{"type": oops}', "broken JSON at character 10"),
        (b"42", "not a JSON object"),
        (b'{"level": "info"}', 'no "type"'),
        (b'{"type": "assistant", "message": null}', "no message"),
        (b"\xff\xfe\x00\x01", "not a JSON object"),
        (b'{"a":' * 5000, "cut off"),
    ],
    ids=range(8),
)
def test_an_unreadable_line_is_reported_with_its_number_and_the_rest_is_kept(damaged, reason):
    trace = read_trace(jsonl(*RUN[:2], b"", damaged, *RUN[2:]))
    [problem] = trace.problems
    assert problem.line == 4 and reason in problem.reason
    assert calls_by_lane(trace) == {None: ["A"], "A": ["a1"]} and trace.status == "finished"


def test_messages_that_lost_the_newline_between_them_are_read_and_reported():
    trace = read_trace(jsonl(INIT, jsonl(call("a"), call("b")).replace(b"\n", b"")))
    assert calls_by_lane(trace) == {None: ["a", "b"]}
    assert [problem.line for problem in trace.problems] == [2]


def test_problems_beyond_the_cap_are_counted():
    trace = read_trace(jsonl(INIT, *[b"noise"] * (limits.MAX_PROBLEMS + 7)))
    assert (len(trace.problems), trace.unlisted_problems) == (limits.MAX_PROBLEMS, 7)


@pytest.mark.parametrize(
    ("written", "read"),
    [
        (rb'{"x": "cut \ud83d"}', {"x": "cut \ufffd"}),
        (b'{"x": "caf\xe9"}', {"x": "caf\ufffd"}),
        (b'{"x": NaN, "y": 1e999}', {"x": "NaN", "y": "1e999"}),
        (b'{"x": %b}' % (b"9" * 5000), {"x": "9" * 5000}),
        (b'"ls -l"', {"input": "ls -l"}),
        (b"null", {}),
    ],
    ids=["half an emoji", "not UTF-8", "not finite", "long number", "string", "null"],
)
def test_odd_arguments_never_cost_the_call(written, read):
    trace = read_trace(jsonl(call("r", arguments="HERE")).replace(b'"HERE"', written))
    assert [call.arguments for call in trace.lanes[0].tool_calls] == [read] and not trace.problems


@pytest.mark.parametrize("depth", [200, 100_000])
def test_deeply_nested_json_is_cut_short_and_the_call_is_kept(depth):
    nested = b"[" * depth + b"]" * depth
    trace = read_trace(
        jsonl(call("r", arguments={"x": "HERE", "y": 1}), result("r", "HERE")).replace(b'"HERE"', nested)
    )
    [read] = trace.lanes[0].tool_calls
    assert read.arguments["y"] == 1 and read.result == "…"
    assert 0 < json.dumps(read.arguments).count("[") <= limits.MAX_JSON_DEPTH


def test_fields_of_the_wrong_type_cost_only_themselves():
    blocks = [None, "words", {"type": "tool_use", "id": 7, "name": "Task", "input": {"subagent_type": 3}}]
    lines = [line("assistant", blocks, timestamp={}), call("r", lane=7), DONE | {"total_cost_usd": "free", "errors": 1}]
    trace = read_trace(lines)
    assert calls_by_lane(trace) == {None: ["7"], "7": ["r"]}
    assert (trace.status, trace.cost_usd, trace.problems) == ("finished", None, [])


def test_every_string_can_be_written_as_utf8():
    half = "\ud83d"
    lines = [spawn(half, half, prompt=half), result(half, half), {"type": "verifier_lab", half: half}, f"junk {half}"]
    assert "\ufffd" in msgspec.json.encode(read_trace(lines)).decode()


def test_a_childs_lines_may_come_before_the_call_that_started_it():
    trace = read_trace([call("b1", lane="B"), spawn("B", "inner", "A"), spawn("A", "outer")])
    assert [(lane.agent, lane.parent, lane.depth) for lane in trace.lanes[1:]] == [
        ("outer", None, 1),
        ("inner", "A", 2),
    ]
    assert calls_by_lane(trace)["B"] == ["b1"]


def test_lanes_that_claim_to_have_started_themselves_still_form_a_tree():
    assert calls_by_lane(read_trace([spawn("A", lane="A")])) == {None: ["A"], "A": []}
    assert calls_by_lane(read_trace([spawn("A", lane="B"), spawn("B", lane="A")])) == {None: ["B"], "B": ["A"], "A": []}


def test_a_repeated_line_is_one_call_but_a_reused_id_is_two():
    assert calls_by_lane(read_trace([call("r"), call("r")])) == {None: ["r"]}
    trace = read_trace([spawn("A", "one"), call("r", lane="A"), spawn("A", "two"), call("r", lane="A")])
    assert calls_by_lane(trace) == {None: ["A", "A#2"], "A": ["r"], "A#2": ["r#2"]}


def test_results_for_a_reused_id_go_to_the_lane_that_they_arrive_in():
    lines = [
        spawn("A"),
        spawn("B"),
        call("r", lane="A"),
        call("r", lane="B"),
        result("r", "b", "B"),
        result("r", "a", "A"),
    ]
    assert [lane.tool_calls[0].result for lane in read_trace(lines).lanes[1:]] == ["a", "b"]
