import json

from tests.support import ROOT, call_line, result_line, subagent_lines
from verifier_lab.agents.recording import Recording
from verifier_lab.board.comparing import compare
from verifier_lab.board.drawing import MAX_TEXT_CHARS, draw, only
from verifier_lab.labs import summarize
from verifier_lab.labs.replaying import replay
from verifier_lab.trace import read_trace


def recorded(name):
    recording = replay(ROOT / f"traces/{name}.jsonl")
    return recording, summarize(recording)


def made_of(lines):
    recording = Recording.of(read_trace(lines))
    return recording, summarize(recording)


def in_order(board):
    cards = sorted((item.step, lane.name, item.kind) for lane in board.lanes for item in lane.items)
    assert [step for step, *_ in cards] == list(range(1, len(cards) + 1))
    return [f"{name.removeprefix('tissue-')} {kind}" for _, name, kind in cards]


def test_steps_follow_the_run_and_the_hand_off_names_its_files():
    board = draw(*recorded("v2_fold"))
    assert in_order(board) == [
        *("main handoff", "analyst call", "analyst call", "analyst answer"),
        *("main handoff", "verifier call", "verifier answer", "main answer"),
    ]
    first, second, _ = board.lanes[0].items
    assert (first.files, [path.split("_")[0] for path in second.files]) == (
        [],
        ["results/measurement", "results/classification"],
    )


def test_a_lane_repeats_another_only_with_the_same_arguments():
    assert [lane.repeats for lane in draw(*recorded("v1_fold")).lanes] == [None, None, 1]
    assert [lane.repeats for lane in draw(*recorded("v2_fold")).lanes] == [None, None, None]
    calls = {"a": {"x": 1, "y": 2}, "b": {"x": 1, "y": 3}, "c": {"y": 2, "x": 1}}
    lines = [line for name, given in calls.items() for line in subagent_lines(name, name, [("t", given, "")], "")]
    assert [lane.repeats for lane in draw(*made_of(lines)).lanes] == [None, None, None, 1]


def test_a_long_result_is_clipped_and_says_by_how_much():
    board = draw(*made_of([call_line("1", "Read", {}), result_line("1", "x" * (MAX_TEXT_CHARS + 1234))]))
    assert board.lanes[0].items[0].text.endswith("1,234 more characters are in the trace file.")


def test_a_filtered_board_is_numbered_afresh():
    board = only(draw(*recorded("v1_fold")), lambda item: item.step in (5, 7))
    assert in_order(board) == ["main handoff", "verifier call"]
    assert (board.lanes[0].items[0].to, board.lanes[1].repeats) == (1, None)


def test_every_reference_trace_is_drawn_with_all_its_calls(shared):
    for name, expected in json.loads((shared / "traces/expected.json").read_text()).items():
        recording = replay(shared / "traces" / name)
        steps = in_order(draw(recording, summarize(recording)))
        calls = sum(step.endswith(("call", "handoff")) for step in steps)
        assert calls == sum(len(lane["tool_calls"]) for lane in expected["lanes"]), name


def parting(comparison):
    return [(lane.name, pair.left.name) for lane in comparison.lanes for pair in lane.pairs if pair.parts_here]


def test_v1_and_v2_part_at_the_verifiers_first_call():
    comparison = compare(recorded("v1_fold"), recorded("v2_fold"))
    assert parting(comparison) == [("tissue-verifier", "analyze_tissue")]
    assert [pair.same for pair in comparison.lanes[1].pairs] == [True, True, True]
    assert comparison.looked_at == (
        "Looked at nothing new: every call repeats one of tissue-analyst's.",
        "Looked at what tissue-analyst made: check_report(report, measurement_file, classification_file).",
    )
    [definitions] = comparison.definitions
    assert any(line.right == "tools: mcp__tissue-analyzer__check_report" != line.left for line in definitions.lines)


def test_runs_with_other_requests_part_at_once_and_a_run_never_parts_from_itself():
    assert parting(compare(recorded("v2_fold"), recorded("v2_caveat_first"))) == [("main", "Agent")]
    assert parting(compare(recorded("v2_fold"), recorded("v2_fold"))) == []
