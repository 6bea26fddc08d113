"""Servers differ from the OpenAI API, and from each other. None of that may cost a model its verdict."""

import json
import subprocess
import sys

import pytest

from tests.browsing import free_port
from tests.endpoint import MODEL, Page, Refusal, StandIn, call_chunks, calls, delta, ending, in_turn, says
from tests.models.test_faults import failed_run
from tests.models.test_loop import FILES, played, v2_with_a_file
from tests.support import wait_until
from verifier_lab.agents.runs import Run
from verifier_lab.labs.replaying import replay
from verifier_lab.models import Cast, Endpoint
from verifier_lab.models.probe import probe
from verifier_lab.tissue.outcome import read_outcome

CHECKS_THEN_REJECTS = calls("check_report", FILES), says("REJECTED")
ARGUMENTS = json.dumps(FILES)
WEB_PAGE = "<!DOCTYPE html><html><body>Welcome</body></html>"


def refusing(*names, status=400):
    def answer(request):
        for name in names:
            if name in request or any(name in message for message in request["messages"]):
                return Refusal(status, f"Unsupported: '{name}'.")
        return [delta(channel="analysis"), *CHECKS_THEN_REJECTS[request["messages"][-1]["role"] == "tool"]]

    return answer


@pytest.mark.parametrize(
    "name", ["404_for_tool_choice", "content_as_a_list", "refuses_two_settings", "wants_its_signature_back"]
)
def test_servers_rebuilt_from_bug_reports_give_their_verdict(name, shared):
    folder, port = shared / "inputs/servers", free_port()
    endpoint = Endpoint(f"http://127.0.0.1:{port}/v1", MODEL)
    with subprocess.Popen([sys.executable, folder / "stand_in.py", folder / f"{name}.json", str(port)]) as server:
        try:
            wait_until(lambda: next(probe(endpoint)).state == "ok")
            recording = Run(v2_with_a_file(), Cast(endpoint, "verifier", name.startswith("404"))).finish()
        finally:
            server.kill()
    outcome = read_outcome(recording)
    assert (recording.fault, outcome.verdict, outcome.verifier_calls) == (None, "rejected", 1)


@pytest.mark.parametrize(
    ("refused", "sent"),
    [
        (["max_tokens", "temperature"], {"max_completion_tokens": 1024}),
        (["max_tokens", "max_completion_tokens"], {"temperature": 0}),
        (["stream_options", "channel"], {"temperature": 0, "max_tokens": 1024}),
    ],
)
def test_a_refused_part_is_left_out_from_then_on_and_the_run_says_what_was_sent(refused, sent):
    with StandIn(refusing(*refused, status=422)) as server:
        run = Run(v2_with_a_file(), server.cast())
        assert (run.finish().fault, len(server.requests)) == (None, 2 + len(refused))
    saved = replay(run.path)
    assert saved.casting.settings == sent
    assert sent.items() <= server.requests[-1].items()
    assert ("the server's own temperature" in saved.source_label) == ("temperature" in refused)


def test_a_refusal_that_quotes_the_whole_request_changes_no_setting():
    with StandIn(lambda request: Refusal(422, f"Bad input: {json.dumps(request)}")) as server:
        recording = failed_run(server.cast())
    assert (recording.fault.kind, recording.casting.settings) == ("refused", {"temperature": 0, "max_tokens": 1024})


def test_a_server_that_refuses_any_tool_choice_still_has_its_call_forced():
    def answer(request):
        if "tool_choice" in request:
            return Refusal(404, "No provider takes that 'tool_choice'.")
        as_json = json.dumps({"name": "check_report", "arguments": FILES})
        return says(as_json if "response_format" in request else "REJECTED")

    recording, requests = played(answer, calls_required=True)
    assert (recording.fault, read_outcome(recording).verifier_calls) == (None, 1)
    assert ["tool_choice" in each or "response_format" in each for each in requests] == [True, True, True, False]


def test_a_message_goes_back_whole_with_all_that_the_server_added():
    def detail(**fields):
        return delta(reasoning_details=[{"index": 0, **fields}], refusal=None)

    def thinking(text):
        return {"type": "thinking", "thinking": [{"type": "text", "text": text}]}

    def call(name, **added):
        return {"id": name, "type": "function", "function": {"name": "check_report", "arguments": ARGUMENTS}, **added}

    both = [call("a", extra_content={"signature": "one"}), call("b")]
    chunks = [
        *(delta(reasoning_content=text, content=[thinking(text)]) for text in ("Let me ", "see.")),
        *(detail(type="text", text=text) for text in ("Let me ", "see.")),
        detail(type="text", signature="two"),
        *(detail(type="encrypted", data=data) for data in ("three", "four")),
        delta(content="Checking."),
        delta(tool_calls=[{"index": number, **each} for number, each in enumerate(both)]),
        *ending("tool_calls"),
    ]
    recording, requests = played(in_turn(chunks, says("REJECTED")))
    message, *results = requests[1]["messages"][2:]
    assert message == {
        "role": "assistant",
        "content": [thinking("Let me see."), {"type": "text", "text": "Checking."}],
        "reasoning_content": "Let me see.",
        "reasoning_details": [
            {"index": 0, "type": "text", "text": "Let me see.", "signature": "two"},
            {"index": 0, "type": "encrypted", "data": "three"},
            {"index": 0, "type": "encrypted", "data": "four"},
        ],
        "tool_calls": both,
    }
    assert [result["tool_call_id"] for result in results] == ["a", "b"]
    assert [each.text for each in recording.trace.lanes[2].messages] == ["Checking.", "REJECTED"]


def piece(index, call_id=None, name=None, arguments=""):
    return delta(tool_calls=[{"index": index, "id": call_id, "function": {"name": name, "arguments": arguments}}])


NAME, START, REST = "check_report", ARGUMENTS[:9], ARGUMENTS[9:]
STREAMS = {
    "only the first has an index": (1, [piece(0, "a", NAME, START), piece(None, arguments=REST)]),
    "the index counts pieces": (1, [piece(0, "a", NAME), piece(1, arguments=START), piece(2, arguments=REST)]),
    "id and name in each": (1, [piece(0, "a", NAME, START), piece(1, "a", NAME, REST), piece(2, "a", NAME)]),
    "a new id in each": (1, [piece(0, "a", NAME, START), piece(0, "b", arguments=REST)]),
    "the name comes late": (1, [piece(None, "a", arguments=START), piece(None, "a", NAME, REST)]),
    "empty at first": (1, [piece(0, "a", NAME, "{}"), piece(0, arguments=ARGUMENTS)]),
    "two with no marks": (2, [piece(None, None, NAME, ARGUMENTS)] * 2),
    "two with one id": (2, [piece(0, "a", NAME, ARGUMENTS)] * 2),
    "a head at the wrong index": (
        2,
        [piece(0, "a", NAME, ARGUMENTS), piece(0, "b", NAME, START), piece(1, None, None, REST)],
    ),
    "two in turns": (
        2,
        [piece(0, "a", NAME, START), piece(1, "b", NAME, START), *(piece(n, None, None, REST) for n in (0, 1))],
    ),
}


@pytest.mark.parametrize("name", STREAMS)
def test_the_pieces_of_a_call_find_each_other(name):
    count, pieces = STREAMS[name]
    recording, _ = played(in_turn([*pieces, {"usage": {"prompt_tokens": None}}, *ending()], says("REJECTED")))
    assert [(call.arguments, call.is_error) for call in recording.trace.lanes[2].tool_calls] == [(FILES, False)] * count


def test_a_call_with_no_name_is_the_servers_fault():
    with StandIn(in_turn([piece(0, "a", arguments=ARGUMENTS), *ending()])) as server:
        assert failed_run(server.cast()).fault.kind == "protocol"


@pytest.mark.parametrize(("second", "fault"), [(1_500, "context"), (1_910, "context"), (2_400, None)])
def test_a_server_that_drops_the_oldest_messages_gives_no_verdict(second, fault):
    def read(count):
        return {"choices": [], "usage": {"prompt_tokens": count, "completion_tokens": 9}}

    first = [*call_chunks(NAME, FILES), delta("tool_calls"), read(1_900)]
    recording, _ = played(in_turn(first, [delta("stop", content="REJECTED"), read(second)]))
    assert (recording.fault and recording.fault.kind) == fault
    assert ("OLLAMA_CONTEXT_LENGTH" in str(recording.fault)) == bool(fault)


@pytest.mark.parametrize(
    ("answer", "kind", "words"),
    [
        (Refusal(403, "Not offered in your region"), "refused", "Not offered in your region"),
        (Refusal(403, "Invalid API key sk-12**"), "key", "wants a key"),
        (Refusal(404, "No endpoints found that support tool use"), "refused", "support tool use"),
        (Page(200, "text/html", WEB_PAGE), "protocol", "it sent a web page"),
        (Page(404, "text/html", WEB_PAGE), "protocol", "it sent a web page"),
        (Page(400, "application/json", '[{"error": {"message": "Too odd"}}]'), "refused", "400): Too odd."),
    ],
)
def test_a_refusal_is_blamed_on_its_cause(answer, kind, words):
    with StandIn(in_turn(answer)) as server:
        fault = failed_run(server.cast()).fault
    assert (fault.kind, words in fault.cause) == (kind, True), fault


@pytest.mark.parametrize(
    ("kind", "body", "state", "words"),
    [
        ("application/json", '{"object": "list", "data": null}', "ok", "It has: no model"),
        ("application/json", '[{"id": "bare"}]', "ok", "It has: bare"),
        ("text/html", WEB_PAGE, "failed", "it sent a web page"),
    ],
)
def test_a_list_of_models(kind, body, state, words):
    with StandIn() as server:
        server.listing = Page(200, kind, body)
        [step] = probe(Endpoint(server.url, ""))
    assert (step.state, words in step.detail) == (state, True), step


def test_the_probe_makes_the_second_request_too():
    with StandIn(
        in_turn(calls("count_cells", {"slide": "A7"}), Refusal(400, "A tool's result is unknown here"))
    ) as server:
        _, calling = probe(server.cast().model)
    assert (calling.state, "unknown here" in calling.detail) == ("failed", True)


def checks_then_rejects(request):
    return CHECKS_THEN_REJECTS[request["messages"][-1]["role"] == "tool"]


@pytest.mark.parametrize("least", ["none", "low"])
def test_a_model_that_takes_tools_only_with_a_reasoning_effort_gets_the_least_that_it_allows(least):
    def answer(request):
        if request.get("reasoning_effort") != least:
            return Refusal(400, "Function tools with reasoning_effort are not supported for this model.")
        return checks_then_rejects(request)

    recording, requests = played(answer)
    assert (read_outcome(recording).verdict, recording.casting.settings["reasoning_effort"]) == ("rejected", least)
    assert [request.get("reasoning_effort") for request in requests].count(None) == 1


@pytest.mark.parametrize("usage", [{"completion_tokens": 1024}, {"completion_tokens": 0, "total_tokens": 1124}])
def test_a_model_that_spends_the_usual_limit_on_unseen_thinking_gets_more_unless_the_user_set_one(usage):
    def answer(request):
        if request["max_tokens"] < 2_000:
            return [delta("length"), {"choices": [], "usage": {"prompt_tokens": 100, **usage}}]
        return checks_then_rejects(request)

    recording, requests = played(answer)
    assert (read_outcome(recording).verdict, recording.casting.settings["max_tokens"]) == ("rejected", 16_384)
    assert [request["max_tokens"] for request in requests] == [1024, 16_384, 16_384]
    recording, requests = played(answer, max_tokens=1_000)
    assert ("while thinking" in recording.fault.cause, len(requests)) == (True, 1)


@pytest.mark.parametrize(
    ("message", "refusals", "fault"),
    [
        ("You exceeded your current quota. Please retry in 0.2s.", 3, None),
        ("Rate limit reached. Please try again in 20ms.", 3, None),
        ("You exceeded your current quota. Please retry in 7h2m.", 99, "rate_limit"),
        ("You exceeded your current quota. Check your plan.", 99, "billing"),
    ],
)
def test_a_limit_for_each_minute_is_waited_out_and_is_no_lack_of_credit(message, refusals, fault):
    recording, _ = played(in_turn(*[Refusal(429, message)] * refusals, *CHECKS_THEN_REJECTS))
    assert (recording.fault and recording.fault.kind) == fault
