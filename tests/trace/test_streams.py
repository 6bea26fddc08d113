import pytest

from tests.trace.lines import DONE, INIT, RUN, call, calls_by_lane, jsonl, line, result, says, spawn, system, told
from verifier_lab.trace import TraceReader, read_trace
from verifier_lab.trace.model import ApiRetry

LAUNCHED = result("A", "Launched.", tool_use_result={"status": "async_launched", "agentId": "a"})


def ended(summary, status="completed", **fields):
    return system("task_notification", tool_use_id="A", status=status, summary=summary, **fields)


def test_a_subagents_call_is_in_its_own_lane_with_its_result_and_line_numbers():
    main, analyst = read_trace(RUN).lanes
    [measure] = analyst.tool_calls
    assert (analyst.id, analyst.agent, analyst.prompt, analyst.answer) == ("A", "analyst", "Help.", "Mild injury.")
    assert (measure.short_name, measure.result, measure.line, measure.result_line) == ("measure", "0.23", 3, 4)
    assert main.tool_calls[0].result == "Mild injury."


def test_lanes_nest_and_are_listed_in_the_order_they_were_started():
    lanes = read_trace([spawn("A"), spawn("B"), spawn("C", lane="A")]).lanes
    assert [(lane.id, lane.parent, lane.depth) for lane in lanes[1:]] == [("A", None, 1), ("B", None, 1), ("C", "A", 2)]


def test_only_agents_open_lanes_and_task_started_can_name_one():
    trace = read_trace(
        [
            call("sh", "Bash"),
            system("task_started", tool_use_id="sh"),
            {"type": "tool_progress", "parent_tool_use_id": "sh"},
            {"type": "stream_event", "parent_tool_use_id": "X", "event": {}},
            call("A", "Task"),
            system("task_started", tool_use_id="A", subagent_type="Explore"),
        ]
    )
    assert [lane.agent for lane in trace.lanes] == ["main", "Explore"]
    assert not trace.problems


def test_an_agent_run_by_another_tool_hangs_under_the_lane_that_called_it():
    skill = read_trace([spawn("A"), call("S", "Skill", "A"), call("s1", lane="S"), result("S", "Ran.", "A")]).lanes[2]
    assert (skill.id, skill.parent, skill.answer) == ("S", "A", "Ran.")


def test_a_background_agent_has_no_answer_until_its_notification():
    reader = TraceReader()
    reader.feed(jsonl(spawn("A"), LAUNCHED, DONE, call("a1", lane="A")))
    assert reader.trace.lanes[1].answer is None and reader.trace.lanes[0].tool_calls[0].result is None
    reader.feed(jsonl(ended("Found it.", summary_is_report=True)))
    main, helper = reader.trace.lanes
    assert (helper.answer, main.tool_calls[0].result, main.tool_calls[0].result_line) == ("Found it.", "Found it.", 5)


@pytest.mark.parametrize(
    ("lines", "answer"),
    [
        ([LAUNCHED, says("Found it.", "A"), ended("A title")], "Found it."),
        ([ended("Found it.", summary_is_report=True), LAUNCHED], "Found it."),
        ([LAUNCHED, ended("It crashed.", "failed")], None),
        ([ended("A title"), result("A", "Found it.")], "Found it."),
        ([result("A", "Refusing: no tools.", is_error=True)], None),
    ],
    ids=["summary is a title", "ends before its launch", "fails", "foreground", "refused"],
)
def test_a_lanes_answer_is_the_agents_own_words_or_nothing(lines, answer):
    main, helper = read_trace([spawn("A"), *lines]).lanes
    assert (helper.answer, main.tool_calls[0].is_error) == (answer, answer is None)


def test_the_recorded_answer_is_preferred_and_claude_codes_notes_are_left_out():
    blocks = [{"type": "text", "text": text} for text in ("[a note]", "One\r\nTwo", "[a tail]")]
    details = {"content": blocks, "harnessNoteCount": 1, "harnessTailCount": 1}
    assert read_trace([spawn("A"), result("A", "wrapped", tool_use_result=details)]).lanes[1].answer == "One\r\nTwo"


def test_messages_leave_out_the_repeated_prompt_and_thinking_and_mark_hook_feedback():
    thinking = line("assistant", [{"type": "thinking", "thinking": "Hm."}], "A")
    lines = [spawn("A"), told("Help.", "A"), thinking, says("Done.", "A"), told("Stop hook feedback:\nStale.", "A")]
    messages = read_trace([*lines, told("Help.", "A")]).lanes[1].messages
    assert [(m.speaker, m.text) for m in messages] == [("agent", "Done."), ("hook", "Stale."), ("user", "Help.")]


def test_an_image_in_a_result_becomes_a_placeholder():
    content = [{"type": "text", "text": "Here:"}, {"type": "image", "source": {"data": "A" * 999}}]
    assert read_trace([call("r"), result("r", content)]).lanes[0].tool_calls[0].result == "Here:\n[image]"


@pytest.mark.parametrize("keep_text", [True, False])
@pytest.mark.parametrize(
    ("lines", "denied"),
    [
        ([system("permission_denied", tool_use_id="r")], True),
        ([DONE | {"permission_denials": [{"tool_use_id": "r"}]}], True),
        ([result("r", "No.", is_error=True, tool_result_meta=[{"permission_decision": {"decision": "reject"}}])], True),
        ([result("r", "Claude requested permissions to use Read, but you haven't granted it.", is_error=True)], True),
        ([result("r", "cat: Permission denied", is_error=True)], False),
        ([result("r", "Permission to use Read has been denied, says the file.")], False),
    ],
)
def test_a_denied_call_is_told_apart_from_a_failed_one(lines, denied, keep_text):
    assert read_trace([call("r"), *lines], keep_text=keep_text).lanes[0].tool_calls[0].denied is denied


@pytest.mark.parametrize(
    ("results", "status", "text"),
    [
        ([], "unfinished", ""),
        ([DONE], "finished", "Done."),
        ([DONE | {"is_error": True}], "failed", "Done."),
        ([DONE, {"type": "result", "subtype": "error_max_turns", "errors": ["Too many."]}], "failed", "Too many."),
    ],
)
def test_the_last_result_decides_the_status(results, status, text):
    trace = read_trace([INIT, *results])
    assert (trace.status, trace.result_text) == (status, text)


def test_cost_is_the_last_stated_and_duration_covers_every_turn():
    first, last = (DONE | {"total_cost_usd": cost, "duration_ms": 2000} for cost in (0.1, 0.3))
    trace = read_trace([says("Hi."), first, last])
    assert (trace.cost_usd, trace.duration_s) == (0.3, 4)
    assert read_trace([says("Wait.", arrived_at=100), first, says("Back.", arrived_at=160), last]).duration_s == 60


def test_a_scripted_model_has_no_cost():
    lines = [says("Hi.", model="scripted"), says("Oops.", model="<synthetic>"), DONE | {"total_cost_usd": 1}]
    trace = read_trace(lines)
    assert trace.scripted and trace.cost_usd is None


def test_a_retry_stands_until_a_real_reply_arrives():
    retry = system("api_retry", attempt=2, max_retries=10, error="overloaded", error_status=529)
    failed = read_trace([retry, says("No credit.", model="<synthetic>", error="billing_error")])
    assert (failed.last_retry, failed.api_error) == (ApiRetry(2, 10, "overloaded", 529), "billing_error")
    assert read_trace([retry, says("Hi.")]).last_retry is None


def test_servers_come_from_the_last_init():
    inits = [INIT | {"mcp_servers": [{"name": "lab", "status": status}]} for status in ("pending", "failed")]
    trace = read_trace(inits)
    assert (trace.servers, trace.version) == ({"lab": "failed"}, "2.1.358")


@pytest.mark.parametrize(
    ("fields", "time"),
    [
        ({"timestamp": "1970-01-01T00:01:00.500Z", "arrived_at": 9}, 60.5),
        ({"timestamp": "1970-01-01T00:01:00"}, 60),
        ({"timestamp": "yesterday", "arrived_at": 9}, 9),
        ({"arrived_at": 1e300}, None),
        ({}, None),
    ],
)
def test_a_lines_time_is_its_timestamp_or_else_when_it_arrived(fields, time):
    assert read_trace([call("r", **fields)]).lanes[0].tool_calls[0].time == time


def test_without_text_the_lanes_and_annotations_remain():
    note = {"type": "verifier_lab", "source": "live"}
    trace = read_trace([note, *RUN, says("Bye.")], keep_text=False)
    assert calls_by_lane(trace) == {None: ["A"], "A": ["a1"]} and trace.annotations == [note]
    measure = trace.lanes[1].tool_calls[0]
    assert (measure.arguments, measure.result, trace.lanes[0].messages) == ({}, "", [])
