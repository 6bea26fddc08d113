"""SmolLM3-3B behind llama.cpp: its recorded replies always, and the server itself with `-m real_model`."""

import json
import os

import pytest

from tests.endpoint import StandIn, in_turn
from tests.models.real_server import REPLIES, run_on
from verifier_lab.models import Endpoint
from verifier_lab.models.probe import probe
from verifier_lab.tissue.outcome import read_outcome

ADDRESS, MODEL = os.environ.get("VERIFIER_LAB_BASE_URL", ""), os.environ.get("VERIFIER_LAB_MODEL", "")
REQUIRED = [("v1_required", "confirmed", 2), ("v2_required", "rejected", 1)]


@pytest.mark.parametrize(("name", "verdict", "calls"), [*REQUIRED, ("v2_free", "confirmed", 0)])
def test_replies_recorded_from_the_real_server(name, verdict, calls):
    replies = [json.loads(line) for line in (REPLIES / f"{name}.jsonl").read_text().splitlines()]
    with StandIn(in_turn(*(reply["body"].encode() for reply in replies))) as server:
        recording = run_on(server.url, replies[0]["model"], name)
    outcome = read_outcome(recording.trace)
    assert [request.get("tool_choice") for request in server.requests] == [reply["tool_choice"] for reply in replies]
    assert (recording.fault, outcome.verdict, outcome.verifier_calls) == (None, verdict, calls)
    assert recording.usage.input_tokens > 500


@pytest.mark.real_model
@pytest.mark.parametrize(("name", "verdict", "calls"), REQUIRED)
def test_a_real_model_gives_the_lessons_verdict(name, verdict, calls):
    recording = run_on(ADDRESS, MODEL, name, plays="subagents")
    outcome = read_outcome(recording.trace)
    assert (recording.fault, outcome.reported_label, outcome.verdict) == (None, "mild_injury", verdict)
    assert outcome.verifier_calls >= calls


@pytest.mark.real_model
def test_a_real_server_passes_the_probe():
    assert [step.state != "failed" for step in probe(Endpoint(ADDRESS, MODEL))] == [True, True]
