import json

import pytest

from tests.browsing import free_port
from tests.endpoint import MODEL, StandIn, by_script, calls, in_turn, says
from tests.models.test_faults import FOLD
from tests.models.test_loop import v2_with_a_file
from verifier_lab.backfill.scenario import backfill
from verifier_lab.labs.replaying import replay
from verifier_lab.models.probe import probe


def test_run_says_who_played_in_json_and_so_do_lanes_and_an_export(cli, home):
    with StandIn(by_script(v2_with_a_file())) as server:
        done = cli("run", FOLD, "--verifier", "v2", *server.flags, "--require-calls", "--json")
    run = json.loads(done.stdout)
    assert (done.returncode, run["verdict"], run["remarks"]) == (0, "rejected", [])
    assert (run["source"], run["model"], run["calls_required"], run["verifier_calls"]) == ("model", MODEL, True, 1)
    assert "calls required by code" in cli("lanes", run["trace"]).stdout
    cli("export", run["trace"], "-o", home / "run.html")
    assert "calls required by code" in (home / "run.html").read_text()


def test_the_variables_fill_in_flags_and_never_turn_a_model_on(cli):
    with StandIn(in_turn(says("CONFIRMED"))) as server:
        variables = {"VERIFIER_LAB_BASE_URL": server.url, "VERIFIER_LAB_MODEL": MODEL}
        assert json.loads(cli("run", FOLD, "--json", environment=variables).stdout)["source"] == "scripted"
        assert server.headers_seen == []
        assert "UNCHECKED" in cli("run", FOLD, "--plays", "verifier", environment=variables).stdout


def test_backfill_and_record_take_a_model(cli, tmp_path):
    with StandIn(by_script(backfill("gate", "empty_result"))) as server:
        run = json.loads(cli("backfill", "--placement", "gate", *server.flags, "--json").stdout)
        assert cli("record", "backfill_gate", *server.flags, "-o", tmp_path).returncode == 0
    assert (run["closed"], run["played_by_model"]) == (True, ["backfill-worker"])
    assert replay(tmp_path / "backfill_gate.jsonl").casting.model == MODEL


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["run", FOLD, "--require-calls"], "needs --base-url"),
        (["run", FOLD, "--base-url", "URL"], "--model"),
        (["run", FOLD, "--base-url", "URL", "--live"], "leave out --live"),
        (["run", FOLD, "--base-url", "URL", "--model", "m", "--temperature", "nan"], "temperature"),
        (["score", "--repeats", "0"], "--repeats must be"),
        (["score", "--base-url", "URL", "--model", "m", "--jobs", "0"], "--jobs must be"),
        (["score", "--base-url", "URL", "--model", "m", "--cases", "241"], "--cases must be"),
        (["record", "model_v1_fold"], "a script cannot remake it"),
    ],
)
def test_flags_that_do_not_fit_are_refused_before_any_request(arguments, cause, cli):
    with StandIn() as server:
        done = cli(*(server.url if each == "URL" else each for each in arguments))
    assert (done.returncode, cause in done.stderr, server.headers_seen) == (2, True, []), done.stderr


@pytest.mark.parametrize(
    ("answers", "state", "words"),
    [
        ([calls("count_cells", {"slide": "A7"})], "ok", "called a tool"),
        ([says("<tool_call>"), calls("count_cells", {"slide": "A7"})], "warning", "as text"),
        ([says("Seven.")], "failed", "Even forced"),
    ],
)
def test_the_probe_finds_out_whether_calls_are_really_made(answers, state, words):
    with StandIn(in_turn(*answers)) as server:
        listing, calling = probe(server.cast().model)
    assert (listing.state, calling.state, words in calling.detail) == ("ok", state, True)


def test_doctor_fails_for_a_server_that_is_set_and_does_not_answer(cli):
    done = cli("doctor", "--json", environment={"VERIFIER_LAB_BASE_URL": f"http://127.0.0.1:{free_port()}/v1"})
    last = json.loads(done.stdout)["checks"][-1]
    assert (done.returncode, last["name"], last["state"]) == (1, "Model server", "failed")
