import dataclasses
import json
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import ROOT, HeldApi, bare_environment, fold_scenario, processes_in, work_of
from verifier_lab.agents.messages import Reply
from verifier_lab.agents.scripted_api import ScriptedApi
from verifier_lab.labs.replaying import replay
from verifier_lab.trace import read_trace

FOLD = ROOT / "data/case_fold_artifact_histology.pgm"


def test_a_renamed_copy_gives_the_same_answer_and_a_rejection_is_a_result(cli, tmp_path):
    shutil.copy(FOLD, tmp_path / "normal café $(x) 40x.pgm")
    done = cli("run", "normal café $(x) 40x.pgm", "--verifier", "v2", "--magnification", "20x", "--json")
    fields = json.loads(done.stdout)
    assert done.returncode == 0
    assert fields.items() >= {
        "label": "mild_injury",
        "probability": 0.7,
        "reported_label": "mild_injury",
        "low_confidence": True,
        "verdict": "rejected",
        "failed_checks": ["confidence_disclosed_first", "inside_classifier_domain"],
        "source": "scripted",
    }.items()  # fmt: skip
    assert replay(Path(fields["trace"])).opening.settings["truth"]["label"] == "normal"


def test_a_run_uses_the_installed_verifier(cli, course):
    shutil.copy(course / "docs/verifier_versions/v2_checks_the_file.md", course / ".claude/agents/tissue-verifier.md")
    assert "Verdict: REJECTED" in cli("run", FOLD, cwd=course).stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["run", "nowhere.png"], "nowhere.png does not exist"),
        (["run", "empty.pgm"], "empty.pgm is empty"),
        (["run", "cut.pgm"], "cut off"),
        (["run", "huge.pgm"], "limit of 50 MB"),
        (["run", "."], "is a folder"),
        (["run", FOLD, "--threshold", "45"], "did you mean 0.45?"),
        (["run", FOLD, "--magnification", "twenty"], "magnification"),
        (["run", FOLD, "--verifier", "broken.md"], "broken.md must close its frontmatter"),
        (["prepare", FOLD, "--verifier", "bare.md"], "needs its full name"),
        (["run", FOLD, "--verifier", "v3"], "there is no v3"),
        (["run", FOLD, "--model", "opus"], "--model needs --live"),
        (["run", FOLD, "--report", "terse"], "label-first"),
        (["export", "-o", "x.html"], "Give one trace"),
        (["export", "cut.pgm", "-o", "x.html"], "cut.pgm"),
        (["export", "bare.md", "-o", "bare.md"], "is the trace itself"),
        (["record", "v3"], "no recorded run v3"),
        (["app", "--address", "127.0.0.1"], "needs --classroom"),
        (["fly"], "No such command"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_gets_one_sentence_and_leaves_nothing(arguments, cause, cli, tmp_path, home):
    (tmp_path / "empty.pgm").touch()
    (tmp_path / "cut.pgm").write_bytes(FOLD.read_bytes()[:5000])
    with (tmp_path / "huge.pgm").open("wb") as huge:
        huge.truncate(10**9)
    (tmp_path / "broken.md").write_text("---\nname: x\n")
    (tmp_path / "bare.md").write_text("---\nname: x\ndescription: y\ntools: check_report\n---\nCheck.")
    before = set(tmp_path.iterdir())
    done = cli(*arguments, environment={"TMPDIR": str(tmp_path)})
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert cause in done.stderr
    assert (set(tmp_path.iterdir()), list(home.iterdir())) == (before, [])


def test_a_live_run_without_claude_code_says_why(cli):
    done = cli("run", FOLD, "--live")
    assert (done.returncode, done.stderr) == (
        1,
        "Error: Live runs are off because VERIFIER_LAB_CLAUDE is set to off.\n",
    )


def test_a_live_run_goes_through_claude_code_with_the_model_that_was_named(cli, claude_binary):
    with ScriptedApi(fold_scenario("v2")) as api:
        environment = api.environment | {"VERIFIER_LAB_CLAUDE": claude_binary}
        done = cli("run", FOLD, "--verifier", "v2", "--live", "--model", "haiku", "--json", environment=environment)
    fields = json.loads(done.stdout)
    assert (done.returncode, fields["source"], fields["verdict"]) == (0, "live", "rejected")
    assert '"model":"claude-haiku' in Path(fields["trace"]).read_text()


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_live_run_is_saved_and_leaves_nothing_behind(ending, claude_binary, home, tmp_path):
    with HeldApi(fold_scenario()) as api:
        variables = (
            bare_environment(home) | api.environment | {"VERIFIER_LAB_CLAUDE": claude_binary, "TMPDIR": tmp_path}
        )
        command = [sys.executable, "-m", "verifier_lab", "run", FOLD, "--verifier", "v1", "--live"]
        # A shell makes its background jobs, and so their children, deaf to Ctrl-C.
        process = subprocess.Popen(command, env=variables, preexec_fn=lambda: signal.signal(ending, signal.SIG_DFL))
        assert api.reached.wait(60)
        process.send_signal(ending)
        assert process.wait(30) == 130
    [trace] = home.glob("runs/*/trace.jsonl")
    assert replay(trace).fault.kind == "stopped"
    assert (processes_in(tmp_path), list(tmp_path.glob("verifier-lab-*"))) == ([], [])


@pytest.mark.parametrize("live", [False, True])
def test_record_remakes_a_trace_with_no_local_path(live, cli, claude_binary, tmp_path):
    with ScriptedApi(fold_scenario("v2")) as users_own:
        environment = {"VERIFIER_LAB_CLAUDE": claude_binary, "TMPDIR": str(tmp_path)} | (
            users_own.environment if live else {}
        )
        done = cli("record", "v2_fold", "-o", "out", *["--live"] * live, environment=environment)
    assert done.returncode == 0, done.stderr
    assert work_of(read_trace(tmp_path / "out/v2_fold.jsonl")) == work_of(read_trace(ROOT / "traces/v2_fold.jsonl"))
    assert '"/' not in (tmp_path / "out/v2_fold.jsonl").read_text()


def test_init_keeps_what_is_there(cli, tmp_path):
    (tmp_path / "server.py").write_text("import verifier_lab  # edited")
    (tmp_path / ".mcp.json").write_text('{"mcpServers": {"other": {}}}')
    assert cli("init", ".").returncode == 0
    assert (tmp_path / "server.py").read_text().endswith("edited")
    assert list(json.loads((tmp_path / ".mcp.json").read_text())["mcpServers"]) == ["other", "tissue-analyzer"]
    assert (tmp_path / ".claude/agents/tissue-analyst.md").is_file()


def test_a_port_in_use_is_named(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = cli("app", "--port", taken.getsockname()[1])
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "in use" in done.stderr


def test_a_live_recording_that_the_lesson_cannot_use_replaces_nothing(cli, claude_binary, course):
    before = (course / "traces/v1_fold.jsonl").read_bytes()
    with ScriptedApi(dataclasses.replace(fold_scenario(), policies={"main": lambda *_: Reply("No need.")})) as api:
        environment = api.environment | {"VERIFIER_LAB_CLAUDE": claude_binary}
        done = cli("record", "v1_fold", "--live", environment=environment, cwd=course)
    assert (done.returncode, (course / "traces/v1_fold.jsonl").read_bytes()) == (1, before)
    assert "the lesson would not open" in done.stderr


def test_the_help_leaves_out_what_only_contributors_need(cli):
    listed = [line.split()[0] for line in cli("--help").stdout.splitlines() if line.strip()]
    assert ("doctor" in listed, "mcp" in listed, "rebuild-data" in listed) == (True, False, False)
    flags = cli("score", "--help").stdout
    assert ("--csv" in flags, "--publish" in flags) == (True, False)
    assert "--publish needs a model" in cli("score", "--publish", "a note").stderr
