"""Whatever goes wrong with a model or its server is named, keeps what arrived, and never becomes a verdict."""

import itertools
import json
import time

import pytest

from tests.browsing import free_port
from tests.endpoint import HANG, MODEL, Refusal, StandIn, by_script, calls, delta, ending, in_turn, says
from tests.models.test_loop import FILES, v2_with_a_file
from verifier_lab.agents.runs import Run
from verifier_lab.errors import BadInput
from verifier_lab.labs import summarize
from verifier_lab.models import Cast, Endpoint
from verifier_lab.tissue.outcome import read_outcome

KEY = "an-unusual-key-4711"
FOLD = "data/case_fold_artifact_histology.pgm"
BEGUN = delta(content="CONFIRMED - the")
FAULTS = {
    "wrong model": (Refusal(404, "model 'stand-in' not found"), "model", "doctor --base-url", ""),
    "429": (Refusal(429, "Slow down"), "rate_limit", "Slow down", ""),
    "no credit": (Refusal(429, "You exceeded your current quota"), "billing", "Add credit", ""),
    "500": (Refusal(500, "Out of memory"), "server_error", "Out of memory", ""),
    "400": (Refusal(400, "This model does not support tools"), "refused", "does not support tools", ""),
    "a hang": ([BEGUN, HANG], "hang", "VERIFIER_LAB_TIMEOUT", "CONFIRMED - the"),
    "cut off": ([BEGUN], "cut_off", "before its end", "CONFIRMED - the"),
    "an error in the stream": ([BEGUN, {"error": {"message": "It broke"}}], "server_error", "It broke", "CONFIRMED"),
    "no JSON in the stream": ([BEGUN, b"data: <html>\n\n"], "protocol", "/v1", "CONFIRMED"),
    "odd JSON in the stream": ([BEGUN, {"choices": 3}], "protocol", "OpenAI", "CONFIRMED"),
    "a prompt too long": (Refusal(400, "request exceeds the available context size"), "context", "-c 8192", ""),
    "a context that fills": ([BEGUN, *ending("length", 5)], "context", "-c 8192", "CONFIRMED"),
    "too many tokens": ([BEGUN, *ending("length", 1024)], "tokens", "--max-tokens", "CONFIRMED"),
    "endless thinking": ([delta(reasoning="Hm."), *ending("length", 1024)], "tokens", "while thinking", ""),
    "no end of words": ([delta(content=f"word{n} " * 9) for n in range(500)], "tokens", "1,024", "word1 "),
    "an empty reply": (says(" \n"), "empty", "empty reply", ""),
    "the same words": (says("CONFIRMED - fine. " * 200), "repetition", "repeating itself", "CONFIRMED"),
    "the same call": (calls("check_report", FILES), "repetition", "check_report 3 times", ""),
    "arguments that are not JSON": (calls("check_report", "{report: x"), "arguments", "{report: x", "{report: x"),
    "arguments that are a list": (calls("check_report", "[1]"), "arguments", "not a JSON object", "[1]"),
    "a call in tags": (says("<tool_call>check_report</tool_call> CONFIRMED"), "call_as_text", "--require", "<tool_"),
    "a call as JSON": (says('{"name": "check_report"}\nCONFIRMED'), "call_as_text", "as text", "CONFIRMED"),
    "a call as code": (says('check_report(report="x")\nCONFIRMED'), "call_as_text", "as text", "CONFIRMED"),
}


def failed_run(cast):
    recording = Run(v2_with_a_file(), cast).finish()
    outcome = read_outcome(recording.trace)
    assert (outcome.verdict, outcome.no_verdict_reason) == ("none", "The verifier did not finish.")
    assert (outcome.label, summarize(recording).alarm) == ("mild_injury", "")
    assert recording.fault.next_step
    return recording


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_named(name, monkeypatch):
    answer, kind, words, kept = FAULTS[name]
    monkeypatch.setenv("VERIFIER_LAB_TIMEOUT", "2" if kind == "hang" else "60")
    with StandIn(in_turn(answer)) as server:
        recording = failed_run(server.cast())
    assert (recording.fault.kind, words in str(recording.fault)) == (kind, True), recording.fault
    assert kept in "".join(message.text for message in recording.trace.lanes[2].messages)


def test_nothing_listening_and_a_wrong_path():
    assert (
        failed_run(Cast(Endpoint(f"http://127.0.0.1:{free_port()}/v1", MODEL), "verifier")).fault.kind == "unreachable"
    )
    with StandIn() as server:
        assert "ends in /v1" in str(failed_run(Cast(Endpoint(server.url[:-3], MODEL), "verifier")).fault)


def test_an_answer_after_an_unknown_tool_is_no_verdict():
    with StandIn(in_turn(calls("analyze_tissue", {"slide": FOLD}), says("REJECTED"))) as server:
        recording = failed_run(server.cast())
    assert (recording.fault.kind, recording.trace.lanes[2].tool_calls[0].is_error) == ("unknown_tool", True)


def test_turns_are_bounded():
    numbers = itertools.count()
    with StandIn(lambda request: calls("check_report", {"report": str(next(numbers))})) as server:
        assert failed_run(server.cast()).fault.kind == "turns"
    assert len(server.requests) == 20


def test_a_reply_that_trickles_for_ever_is_ended(monkeypatch):
    def trickle(request):
        while True:
            yield delta()
            time.sleep(0.02)

    monkeypatch.setenv("VERIFIER_LAB_TIMEOUT", "0.6")
    with StandIn(trickle) as server:
        assert failed_run(server.cast()).fault.kind == "hang"


def test_a_busy_server_is_asked_again():
    with StandIn(in_turn(Refusal(429, "Busy"), Refusal(503, "Loading"), says("REJECTED"))) as server:
        assert Run(v2_with_a_file(), server.cast()).finish().fault is None


@pytest.mark.parametrize("answer", [by_script(v2_with_a_file()), in_turn(Refusal(500, f"Bad request from {KEY}"))])
@pytest.mark.parametrize("wanted", [KEY, "another"])
def test_the_key_is_sent_and_is_in_nothing_that_is_saved_or_printed(answer, wanted, cli, home, tmp_path):
    with StandIn(answer, key=wanted) as server:
        done = cli("run", FOLD, "--verifier", "v2", *server.flags, "--json", environment={"VERIFIER_LAB_API_KEY": KEY})
    assert server.headers_seen[0]["Authorization"] == f"Bearer {KEY}"
    assert ("refused the key" in done.stderr) == (wanted != KEY)
    assert cli("export", json.loads(done.stdout)["trace"], "-o", home / "run.html", "--with-text").returncode == 0
    written = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert KEY.encode() not in written + (done.stdout + done.stderr).encode()
    assert KEY not in repr(Endpoint(server.url, MODEL, api_key=KEY))


def test_no_other_variables_key_is_sent_and_loopback_uses_no_proxy(monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "ANTHROPIC_API_KEY"):
        monkeypatch.setenv(name, KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Api-Key: {KEY}\nAuthorization: Bearer {KEY}")
    with StandIn(in_turn(says("REJECTED"))) as server, StandIn() as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        monkeypatch.setenv("OPENAI_BASE_URL", proxy.url)
        assert Run(v2_with_a_file(), server.cast()).finish().fault is None
        assert server.cast().model.models() == [MODEL, "other"]
    assert (len(server.headers_seen), proxy.headers_seen) == (2, [])
    assert KEY not in str(server.headers_seen)
    assert "authorization" not in str(server.headers_seen).lower()


@pytest.mark.parametrize(
    "address",
    ["", "localhost:8080", "ftp://x/v1", "http://", "http://x:port", f"http://me:{KEY}@x", f"http://x?key={KEY}"],
)
def test_a_bad_address_is_refused_without_being_quoted(address):
    with pytest.raises(BadInput, match="address") as refusal:
        Endpoint(address, MODEL)
    assert KEY not in str(refusal.value)
