"""One loop, any model: through an endpoint, a run is the same run."""

import json

import pytest

from tests.endpoint import HANG, MODEL, Refusal, StandIn, by_script, call_chunks, calls, delta, ending, in_turn, says
from tests.support import fold_scenario, wait_until, work_of
from verifier_lab.agents.runs import Run
from verifier_lab.backfill.outcome import outcome_of as backfill_outcome
from verifier_lab.backfill.scenario import backfill
from verifier_lab.board.drawing import draw
from verifier_lab.errors import BadInput
from verifier_lab.labs import summarize
from verifier_lab.labs.replaying import replay
from verifier_lab.models import Cast, Reply
from verifier_lab.tissue.outcome import read_outcome
from verifier_lab.tissue.scenario import known_slide, question, verification
from verifier_lab.tissue.verifiers import load_verifier

FILES = {
    "measurement_file": "results/measurement_97fdc9ca.json",
    "classification_file": "results/classification_a449d04e.json",
    "report_file": "results/report.txt",
}
SCENARIOS = {
    "v1": fold_scenario,
    "v2 with a file": lambda: v2_with_a_file(),
    "path B": lambda: question(known_slide("fold_artifact")),
    "a gate": lambda: backfill("gate", "empty_result", 2),
    "a transcript verifier": lambda: backfill("transcript_verifier", "empty_result"),
}


def v2_with_a_file():
    return verification(known_slide("fold_artifact"), load_verifier("v2"), hand_over="file")


def played(answer, scenario=None, **options):
    with StandIn(answer) as server:
        return Run(scenario or v2_with_a_file(), server.cast(**options)).finish(), server.requests


@pytest.mark.parametrize("name", SCENARIOS)
def test_an_endpoint_that_answers_as_the_scripts_do_gives_their_run(name):
    scenario = SCENARIOS[name]()
    recording, _ = played(by_script(scenario), scenario, plays="all")
    assert recording.fault is None
    assert work_of(recording.trace) == work_of(Run(scenario).finish().trace)


def test_a_gate_sends_a_model_back_with_its_own_last_words():
    scenario = backfill("gate", "empty_result")
    recording, requests = played(by_script(scenario), scenario, plays="subagents")
    answer, feedback = requests[-1]["messages"][-4:-2]
    assert (answer["content"][:9], feedback["role"], "Redo only" in feedback["content"]) == ("ALL GREEN", "user", True)
    assert backfill_outcome(recording).stale == ()


@pytest.mark.parametrize(
    ("plays", "agents", "requests"),
    [
        ("verifier", ("tissue-verifier",), 2),
        ("subagents", ("tissue-analyst", "tissue-verifier"), 5),
        ("all", ("main", "tissue-analyst", "tissue-verifier"), 8),
    ],
)
def test_a_saved_run_records_the_model_its_settings_and_who_played_whom(plays, agents, requests):
    with StandIn(by_script(v2_with_a_file())) as server:
        (run := Run(v2_with_a_file(), server.cast(plays, temperature=0.6))).finish()
    saved = replay(run.path)
    assert (saved.opening.format, saved.opening.source, saved.trace.model) == (2, "model", MODEL)
    assert (saved.casting.played, saved.casting.settings) == (agents, {"temperature": 0.6, "max_tokens": 1024})
    assert (len(server.requests), saved.usage.tokens) == (requests, 110 * requests)
    assert {request["temperature"] for request in server.requests} == {0.6}
    assert tuple(lane.name for lane in draw(saved, summarize(saved)).lanes if lane.played_by == "model") == agents


def test_a_model_cannot_play_a_verifier_that_the_run_lacks():
    with StandIn() as server, pytest.raises(BadInput, match="no verifier"):
        Run(backfill("none", "empty_result"), server.cast("verifier"))


def test_any_object_with_a_name_and_a_reply_is_a_model():
    class Agreeable:
        name = "agreeable"

        def reply(self, turn):
            yield Reply("CONFIRMED")

    recording = Run(fold_scenario("v2"), Cast(Agreeable(), "verifier")).finish()
    outcome, summary = read_outcome(recording.trace), summarize(recording)
    assert (outcome.verdict, outcome.verifier_calls, outcome.unchecked) == ("confirmed", 0, True)
    assert (summary.alarm, summary.verdict.tone) == (
        "Unchecked: the verifier said CONFIRMED and called no tool",
        "neutral",
    )


def test_starting_a_run_and_then_finishing_it_runs_it_once():
    assert len(Run(fold_scenario()).start().finish().trace.lanes) == 3


def test_a_server_that_can_force_a_call_is_asked_in_its_own_way():
    recording, requests = played(by_script(fold_scenario()), fold_scenario(), calls_required=True)
    assert [request.get("tool_choice") for request in requests] == ["required", "required", None]
    assert "calls required by code" in recording.source_label


@pytest.mark.parametrize(
    "unforced",
    [
        says("CONFIRMED - the report matches its files"),
        Refusal(400, "tool_choice is not supported"),
        [*call_chunks("check_report", {}), *call_chunks("check_report", {}, 1), HANG],
        ending(),
    ],
    ids=["talks", "refuses", "two calls", "says nothing"],
)
def test_where_the_server_cannot_force_a_call_only_json_is_allowed(unforced):
    as_json = says(json.dumps({"name": "check_report", "arguments": FILES}))
    recording, requests = played(in_turn(unforced, as_json, says("REJECTED")), calls_required=True)
    verifier = recording.trace.lanes[2]
    assert [(call.short_name, call.arguments) for call in verifier.tool_calls] == [("check_report", FILES)]
    assert [message.text for message in verifier.messages] == ["REJECTED"]
    assert requests[1]["response_format"]["json_schema"]["schema"]["properties"]["name"] == {"const": "check_report"}
    assert "response_format" not in requests[2]


def test_only_the_tools_not_yet_tried_are_forced_and_a_blank_slide_can_still_be_confirmed():
    def answer(request):
        if "response_format" not in request:
            return says("CONFIRMED - both find the slide unusable")
        schema = request["response_format"]["json_schema"]["schema"]
        if "anyOf" in schema:
            return says('{"name": "analyze_tissue", "arguments": {"slide": "data/case_blank_histology.pgm"}}')
        assert schema["properties"]["name"] == {"const": "classify_tissue"}
        file = json.loads(request["messages"][-1]["content"])["measurement_file"]
        return says(json.dumps({"name": "classify_tissue", "arguments": {"measurement_file": file}}))

    recording, requests = played(answer, fold_scenario(slide="blank"), calls_required=True)
    assert [request.get("tool_choice") for request in requests] == ["required", "none", "none", None]
    assert [call.is_error for call in recording.trace.lanes[2].tool_calls] == [False, True]
    assert read_outcome(recording.trace).verdict == "confirmed"


def test_a_server_that_forces_nothing_gives_no_verdict():
    recording, _ = played(in_turn(says("CONFIRMED")), calls_required=True)
    assert (recording.fault.kind, read_outcome(recording.trace).verdict) == ("unforced", "none")


@pytest.mark.parametrize(
    "chunks",
    [
        [delta(reasoning_content="It may be CONFIRMED."), *says("REJECTED")],
        [delta(reasoning="It may be CONFIRMED."), *says("REJECTED")],
        says("<think>\nIt may be CONFIRMED.\n</think>\n\nREJECTED"),
    ],
)
def test_thinking_is_shown_apart_and_is_no_part_of_the_answer(chunks):
    recording, _ = played(in_turn(chunks))
    cards = draw(recording, summarize(recording)).lanes[2].items
    assert [(card.kind, card.text) for card in cards] == [("thought", "It may be CONFIRMED."), ("answer", "REJECTED")]


@pytest.mark.parametrize(
    "parts",
    [
        [{"id": "a", "function": {"name": "check_report", "arguments": FILES}}],
        [{"index": 0, "function": {"name": "mcp__tissue-analyzer__check_report", "arguments": json.dumps(FILES)}}],
        [
            {"index": 0, "id": name, "function": {"name": "check_report", "arguments": json.dumps(FILES)}}
            for name in "ab"
        ],
    ],
    ids=["no index, and an object", "no id, and the full name", "two with one index"],
)
def test_calls_are_read_as_different_servers_send_them(parts):
    recording, _ = played(in_turn([*(delta(tool_calls=[part]) for part in parts), *ending()], says("REJECTED")))
    made = recording.trace.lanes[2].tool_calls
    assert [(call.arguments, call.is_error) for call in made] == [(FILES, False)] * len(parts)


def test_a_model_that_mends_a_wrong_tool_name_goes_on():
    recording, _ = played(in_turn(calls("check", {}), calls("check_report", FILES), says("REJECTED")))
    assert (recording.fault, read_outcome(recording.trace).verdict) == (None, "rejected")


@pytest.mark.parametrize("arrived", ["", "CONFIRMED - so far"])
def test_text_shows_as_it_is_written_and_stop_ends_the_request(arrived):
    with StandIn(in_turn([delta(content=arrived), HANG])) as server:
        run = Run(v2_with_a_file(), server.cast()).start()

        def verifier_is_writing():
            with run.paused() as recording:
                cards = [card for lane in draw(recording, summarize(recording)).lanes[2:] for card in lane.items]
            return server.hanging.is_set() and [(card.kind, card.text) for card in cards] == [("draft", arrived)]

        wait_until(verifier_is_writing)
        run.stop()
        assert server.hung_up.wait(30)
        recording = run.finish()
    assert (recording.fault.kind, read_outcome(recording.trace).verdict) == ("stopped", "none")
    assert "".join(message.text for message in replay(run.path).trace.lanes[2].messages) == arrived
