import itertools
import json

import pytest

from tests.trace.lines import call, calls_by_lane, jsonl, result, says, spawn, told
from verifier_lab.errors import BadInput
from verifier_lab.trace import read_trace, read_uploads

NOTIFICATION = (
    "<task-notification>\n<task-id>a</task-id>\n<tool-use-id>A</tool-use-id>\n<status>completed</status>\n"
    "<summary>Finished</summary>\n<result>1 &lt; 2 &amp;amp; so on</result>\n</task-notification>"
)


def saved(*lines, sidechain=False):
    """As a transcript has them: no `parent_tool_use_id`."""
    return jsonl(
        *({"isSidechain": sidechain} | {k: v for k, v in m.items() if k != "parent_tool_use_id"} for m in lines)
    )


def subagent(*lines):
    return saved(*lines, sidechain=True)


def at(second):
    return {"timestamp": f"2026-01-01T00:00:{second:02}Z"}


def steps(trace):
    calls = [call for lane in trace.lanes for call in lane.tool_calls]
    events = [(call.line, call.id) for call in calls] + [(c.result_line, f"/{c.id}") for c in calls if c.result_line]
    return " ".join(name for _, name in sorted(events))


@pytest.fixture
def on_disk(tmp_path):
    def write(files):
        for name, data in files.items():
            path = tmp_path / "project" / ("run/subagents" if name.startswith("agent-") else "") / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
        return tmp_path / "project" / "run.jsonl"

    return write


def test_inline_sidechains_are_matched_to_their_calls_by_prompt():
    main = saved(spawn("A", prompt="One."), spawn("B", prompt="Two."), spawn("C", prompt="Two."))
    roots = subagent(told("Two.", uuid="b"), told("One.", uuid="a"), told("Two.", uuid="c"))
    trace = read_trace(main + roots + subagent(*(call(f"{id}1", parentUuid=id) for id in "cab")))
    assert calls_by_lane(trace) == {None: ["A", "B", "C"], "A": ["a1"], "B": ["b1"], "C": ["c1"]}
    assert trace.status == "unknown"


def test_a_sidechain_skips_a_refused_call_with_the_same_prompt_and_survives_a_lost_line():
    main = saved(spawn("A"), result("A", "No such agent.", is_error=True), spawn("B"))
    trace = read_trace(main + subagent(told("Help.", uuid="1"), call("b1", parentUuid="lost")))
    assert calls_by_lane(trace) == {None: ["A", "B"], "A": [], "B": ["b1"]}


def test_subagent_files_are_linked_by_meta_file_agent_id_or_prompt_in_any_order(on_disk):
    files = {
        "run.jsonl": saved(spawn("A"), spawn("B"), result("B", toolUseResult={"agentId": "y"})),
        "agent-z.jsonl": subagent(told("?"), spawn("C", prompt="Nested.")),
        "agent-z.meta.json": json.dumps({"toolUseId": "A"}).encode(),
        "agent-y.jsonl": subagent(told("?"), call("b1")),
        "agent-x.jsonl": subagent(told("Nested."), call("c1")),
    }
    trace = read_trace(on_disk(files))
    assert calls_by_lane(trace) == {None: ["A", "B"], "A": ["C"], "B": ["b1"], "C": ["c1"]}
    assert all(read_uploads(dict(order)) == trace for order in itertools.permutations(files.items()))


@pytest.mark.parametrize(
    ("a", "b", "order"),
    [
        ([at(3), at(5)], [at(4), at(6)], "A B a1 b1 a2 b2 /A /B"),
        ([at(0), at(59)], [{}, {}], "A a1 B b1 b2 a2 /A /B"),
    ],
    ids=["by time", "wrong or missing times"],
)
def test_a_subagents_steps_fall_between_its_call_and_its_result(a, b, order):
    main = [
        spawn("A", prompt="a", **at(1)),
        spawn("B", prompt="b", **at(2)),
        result("A", **at(7)),
        result("B", **at(8)),
    ]
    files = {"run.jsonl": saved(*main)}
    for name, times in (("a", a), ("b", b)):
        files[f"agent-{name}.jsonl"] = subagent(told(name), call(f"{name}1", **times[0]), call(f"{name}2", **times[1]))
    assert steps(read_uploads(files)) == order


@pytest.mark.parametrize("ending", [told(NOTIFICATION), {"type": "attachment", "attachment": {"prompt": NOTIFICATION}}])
def test_a_background_agent_ends_at_the_notification_in_the_transcript(ending):
    launched = result("A", toolUseResult={"status": "async_launched", "agentId": "a"})
    trace = read_uploads({"run.jsonl": saved(spawn("A"), launched, ending), "agent-a.jsonl": subagent(call("a1"))})
    assert (trace.lanes[1].answer, trace.lanes[0].messages, steps(trace)) == ("1 < 2 &amp; so on", [], "A a1 /A")


def test_a_problem_in_a_subagents_file_names_the_file_and_its_own_line():
    files = {"run.jsonl": saved(says("Hi."), spawn("A")), "agent-a.jsonl": subagent(told("Help.")) + b"oops\n"}
    [problem] = read_uploads(files | {"agent-a.meta.json": b"not JSON"}).problems
    assert problem.line == 2 and problem.reason.startswith("agent-a.jsonl: ")


def test_a_subagent_that_no_call_started_is_shown_only_if_it_called_a_tool():
    files = {"agent-idle.jsonl": subagent(told("Warm up.")), "agent-busy.jsonl": subagent(call("b1"))}
    assert calls_by_lane(read_uploads(files | {"run.jsonl": saved(says("Hi."))})) == {None: [], "agent-busy": ["b1"]}


def test_a_subagents_file_can_be_opened_alone(on_disk):
    path = on_disk({"agent-a.jsonl": subagent(call("a1", agentId="a"))}).parent / "run/subagents/agent-a.jsonl"
    assert calls_by_lane(read_trace(path)) == {None: [], "agent-a": ["a1"]}


def test_files_next_to_the_transcript_are_read_only_if_it_names_them(on_disk):
    path = on_disk({"run.jsonl": saved(spawn("A"), result("A", toolUseResult={"agentId": "mine"}))})
    for name in ("mine", "other"):
        path.with_name(f"agent-{name}.jsonl").write_bytes(subagent(call(name)))
    assert calls_by_lane(read_trace(path)) == {None: ["A"], "A": ["mine"]}


def test_neither_an_id_nor_a_link_leads_out_of_the_transcripts_folder(on_disk, tmp_path):
    outside = tmp_path / "outside.jsonl"
    outside.write_bytes(subagent(told("Help."), call("secret")))
    main = saved(spawn("A"), result("A", toolUseResult={"agentId": "x/../../../../outside"}))
    path = on_disk({"run.jsonl": main, "agent-x/empty": b""})
    (path.parent / "run/subagents/agent-link.jsonl").symlink_to(outside)
    assert calls_by_lane(read_trace(path)) == {None: ["A"], "A": []}


def test_history_that_a_resumed_session_wrote_again_is_read_once_and_totals_are_kept():
    totals = {"type": "cost-state", "totalCostUSD": 0.5, "totalDuration": 1500}
    trace = read_trace(saved(says("Hi.", uuid="1"), says("Hi.", uuid="1"), totals))
    assert (len(trace.lanes[0].messages), trace.cost_usd, trace.duration_s) == (1, 0.5, 1.5)


@pytest.mark.parametrize(
    ("names", "refusal"), [(["a.jsonl", "b.jsonl"], "Both a.jsonl and b.jsonl"), (["agent-a.meta.json"], "no trace")]
)
def test_uploads_must_hold_exactly_one_run(names, refusal):
    with pytest.raises(BadInput, match=refusal):
        read_uploads(dict.fromkeys(names, saved(says("Hi."))))
