"""Real Claude Code output of several versions, against lanes that a separate script worked out."""

import json

import pytest

from verifier_lab.trace import read_trace, read_uploads, unwrap_hand_back


@pytest.fixture
def traces(shared):
    return shared / "traces"


@pytest.mark.parametrize("keep_text", [True, False])
def test_every_reference_trace_gives_the_expected_status_bad_lines_and_lanes(traces, keep_text):
    expected = json.loads((traces / "expected.json").read_text())
    found = {}
    for name in expected:
        trace = read_trace(traces / name, keep_text=keep_text)
        found[name] = {
            "status": trace.status,
            "bad_lines": [problem.line for problem in trace.problems],
            "lanes": [
                {"id": lane.id, "agent": lane.agent, "tool_calls": [call.name for call in lane.tool_calls]}
                for lane in trace.lanes
            ],
        }
    assert found and found == expected


@pytest.mark.parametrize(
    "name",
    [
        "foreground.jsonl",
        "foreground-2.0.77.jsonl",
        "foreground-2.1.150.jsonl",
        "background.jsonl",
        "transcript/run.jsonl",
    ],
)
def test_every_version_hands_back_the_same_answers(traces, name):
    main, analyst, verifier = read_trace(traces / "recorded" / name).lanes
    assert analyst.answer.startswith("ANALYST_DONE") and analyst.answer.endswith("0.70")
    assert [call.result for call in main.tool_calls] == [analyst.answer, verifier.answer]
    assert all(message.speaker == "agent" for message in analyst.messages)


def test_unwrapping_a_real_hand_back_gives_the_answer_that_claude_code_records_beside_it(traces):
    compared = 0
    for path in traces.glob("*/**/*.jsonl"):
        for line in path.read_bytes().split(b"\n"):
            if b'"totalToolUseCount"' in line:
                record = json.loads(line)
                wrapped = record["message"]["content"][0]["content"]
                own = (record.get("tool_use_result") or record["toolUseResult"])["content"]
                assert unwrap_hand_back("\n".join(block["text"] for block in wrapped)) == own[0]["text"], path
                compared += 1
    assert compared > 10


def test_real_denials_hook_feedback_and_errors_are_recognised(traces):
    recorded = traces / "recorded"
    denied = read_trace(recorded / "tools-denied.jsonl")
    assert [[call.denied for call in lane.tool_calls] for lane in denied.lanes] == [[False] * 2, [True] * 2, [True]]
    gated = read_trace(recorded / "stop-hook-gate.jsonl").lanes[1]
    assert [said.text for said in gated.messages if said.speaker == "hook"] == ["GATE: 2 partitions stale"]
    refused = read_trace(recorded / "bare-tool-name.jsonl")
    assert refused.lanes[0].tool_calls[1].is_error and refused.lanes[2].answer is None
    assert read_trace(recorded / "not-logged-in.jsonl").api_error == "authentication_failed"
    assert read_trace(recorded / "retrying-cut-off.jsonl").last_retry.http_status == 401


def test_an_uploaded_transcript_reads_as_it_does_from_disk(traces):
    folder = traces / "recorded" / "transcript"
    files = {path.name: path.read_bytes() for path in folder.rglob("*.json*")}
    assert read_uploads(files) == read_trace(folder / "run.jsonl")
