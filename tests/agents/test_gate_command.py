import json
import sys

import pytest

from tests.support import with_files
from verifier_lab.agents import hooks
from verifier_lab.backfill.outcome import outcome_of
from verifier_lab.backfill.scenario import backfill
from verifier_lab.project.gates.gate import SETTINGS, Gate, decide
from verifier_lab.project.gates.settings import add_gate, gates_in

OWN = {"model": "opus", "hooks": {"SubagentStop": [{"matcher": "x", "hooks": [{"type": "command", "command": "é"}]}]}}
STALE = """
from verifier_lab.backfill import backfill_complete
ok, missing = backfill_complete("run-jan", [f"jan-{day:02}" for day in range(1, 15)])
raise SystemExit(None if ok else "Redo only: " + ", ".join(missing))
"""


def python(code):
    return sys.executable, "-c", code


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_add_merges_one_hook_and_remove_undoes_it(encoding, cli, tmp_path):
    (settings := tmp_path / SETTINGS).parent.mkdir()
    settings.write_text(json.dumps(OWN, indent=4), encoding, newline="\r\n")
    cli("gate", "add", "--agent", "coder", "--", *python("print('$HOME; \"x\"')"))
    added = cli("gate", "add", "--agent", "coder", "--retries", 1, "--", *python("print('$HOME; \"x\"')"))
    assert ('+            "matcher"' not in added.stdout, "--retries=1" in added.stdout) == (True, True)
    assert "has no coder" in added.stderr
    assert gates_in(tmp_path) == [Gate("coder", python("print('$HOME; \"x\"')"), retries=1)]
    assert (cli("gate", "check").returncode, cli("gate", "remove").returncode) == (0, 0)
    assert settings.read_text("utf-8") == json.dumps(OWN, indent=4, ensure_ascii=False) + "\n"
    assert cli("gate", "check").returncode == 2


def test_remove_leaves_no_file_where_there_was_none(cli, tmp_path):
    cli("gate", "add", "--agent", "coder", "--", *python("raise SystemExit('Two tests fail')"))
    checked = cli("gate", "check")
    assert (checked.returncode, "status 1.\nTwo tests fail" in checked.stdout) == (1, True)
    cli("gate", "remove", "--agent", "coder")
    assert not (tmp_path / SETTINGS).exists()


@pytest.mark.parametrize(
    ("text", "command", "cause"),
    [('{\n"a": 1,\n}', "sh", "line"), ('{"hooks": []}', "sh", "`hooks`"), ("{}", "pytest -q && ruff", "sh -c")],
)
def test_what_cannot_work_is_refused_and_nothing_changes(text, command, cause, cli, tmp_path):
    (settings := tmp_path / SETTINGS).parent.mkdir()
    settings.write_text(text)
    done = cli("gate", "add", "--agent", "coder", "--", command)
    assert (done.returncode, cause in done.stderr, settings.read_text()) == (2, True, text)


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        (python("import os; os.abort()"), "failed with status"),
        (python("input_ = 0\nwhile 1: pass"), "did not end within"),
        (("no-such-program",), "could not be started"),
    ],
)
def test_a_crash_or_a_timeout_lets_nothing_pass(command, reason, tmp_path, scratch):
    answer = decide(
        Gate("coder", command, timeout_s=1 if "within" in reason else 60), {"agent_type": "coder"}, tmp_path
    )
    assert (answer["decision"], reason in answer["reason"]) == ("block", True)


def test_another_agents_stop_is_left_alone(tmp_path):
    assert decide(Gate("coder", python("1/0")), {"agent_type": "warm-up"}, tmp_path) == {}


def through_claude(run_through_claude, cli, tmp_path, fault):
    assert cli("gate", "add", "--agent", "backfill-worker", "--", *python(STALE)).returncode == 0
    scenario = backfill("none", fault)
    recording = run_through_claude(with_files(scenario, {SETTINGS: (tmp_path / SETTINGS).read_bytes()}))
    return outcome_of(recording), [said.text for said in recording.trace.lanes[1].messages if said.speaker == "hook"]


def test_a_gate_written_for_windows_is_read_back_and_works(run_through_claude, tmp_path, monkeypatch):
    monkeypatch.setattr(hooks, "AS_LIST", True)
    add_gate(tmp_path, gate := Gate("backfill-worker", python(STALE)))
    settings = (tmp_path / SETTINGS).read_text()
    assert gates_in(tmp_path) == [gate] and '"args"' in settings
    scenario = backfill("none", "empty_result")
    recording = run_through_claude(with_files(scenario, {SETTINGS: settings.encode()}))
    assert outcome_of(recording).stale == ()


def test_the_real_claude_code_sends_the_agent_back_with_the_commands_output(run_through_claude, cli, tmp_path):
    outcome, reasons = through_claude(run_through_claude, cli, tmp_path, "empty_result")
    assert (outcome.stale, len(reasons), "Redo only: jan-" in reasons[0]) == ((), 1, True)


def test_in_the_real_claude_code_the_retries_are_bounded(run_through_claude, cli, tmp_path):
    outcome, reasons = through_claude(run_through_claude, cli, tmp_path, "missing_source")
    assert (len(outcome.stale), len(reasons)) == (1, 2)
