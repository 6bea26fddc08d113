"""A gate tests the work that was done, wherever it lies, and every gate holds. The model is the scripted API."""

import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import ROOT, bare_environment
from verifier_lab.agents.definition import AgentDefinition
from verifier_lab.agents.messages import Feedback, Reply, delegate, use
from verifier_lab.agents.scenario import Scenario
from verifier_lab.agents.scripted_api import ScriptedApi
from verifier_lab.project.gates.gate import SETTINGS

CODER = AgentDefinition("coder", "Writes code.", "You write the code.", tools=("Bash",))
IS_RIGHT = "sh", "-c", "grep -x right work.txt"


def git(folder, *arguments):
    who = "-c", "user.name=Ada", "-c", "user.email=ada@example.org"
    subprocess.run(["git", *who, *map(str, arguments)], cwd=folder, check=True, capture_output=True)


def make_project(top, subfolder=""):
    (project := top / subfolder).joinpath("src").mkdir(parents=True)
    (project / "work.txt").write_text("right\n")
    (project / "src/answer.py").write_text("VALUE = 42\n")
    (project / ".gitignore").write_text(".venv/\n.claude/\n__pycache__/\n")
    git(top, "init")
    git(top, "add", ".")
    git(top, "commit", "-m", "Begin")
    return project


@pytest.fixture
def project(tmp_path):
    return make_project(tmp_path / "repo")


@pytest.fixture
def add(cli):
    def run(project, *command, retries=2):
        done = cli("gate", "add", "--agent", "coder", "--retries", retries, "--", *command, cwd=project)
        assert done.returncode == 0, done.stderr

    return run


def hooks_in(project):
    entries = json.loads((project / SETTINGS).read_text())["hooks"]["SubagentStop"]
    return [hook["command"] for entry in entries for hook in entry["hooks"]]


@pytest.fixture
def stop(home):
    """The answer of the project's one hook, when `coder` stops in `cwd`."""

    def run(project, cwd, **variables):
        [line] = hooks_in(project)
        variables |= bare_environment(home) | {"CLAUDE_PROJECT_DIR": str(project), "TMPDIR": str(home)}
        event = json.dumps({"agent_type": "coder", "cwd": str(cwd)})
        return json.loads(subprocess.check_output(line, shell=True, input=event, text=True, env=variables, cwd=cwd))

    return run


@pytest.fixture
def play(claude_binary):
    """Have the real Claude Code start `coder`, who runs the next line of shell each time that it is sent to work.

    Returns the reasons with which it was sent back.
    """

    def run(project, lines, *, in_worktree=False, in_plugin=False):
        reasons = []

        def coder(agent, conversation):
            reasons[:] = [event.text for event in conversation.history if isinstance(event, Feedback)]
            done = len(conversation.exchanges)
            just_worked = conversation.history and not isinstance(conversation.history[-1], Feedback)
            return Reply("Done.") if just_worked else use("Bash", command=lines[min(done, len(lines) - 1)])

        def main(agent, conversation):
            call = delegate("kit:coder" if in_plugin else "coder", "Code", "Do the work.")
            return Reply("Finished.") if conversation.exchanges else Reply(calls=(call,))

        folder, flags = project / ".claude", []
        if in_plugin:
            folder = project.parent / "kit"
            (folder / ".claude-plugin").mkdir(parents=True)
            (folder / ".claude-plugin/plugin.json").write_text('{"name": "kit"}')
            flags = ["--plugin-dir", str(folder)]
        (folder / "agents").mkdir()
        opening = "---\nisolation: worktree\n" if in_worktree else "---\n"
        (folder / "agents/coder.md").write_text(CODER.to_markdown().replace("---\n", opening, 1))
        with ScriptedApi(Scenario("gated", "Go.", (CODER,), {"main": main, "coder": coder})) as api:
            variables = api.environment | {
                "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
                "TMPDIR": api.environment["HOME"],
            }
            command = [claude_binary, "-p", "--allowedTools", "Bash", "--permission-mode", "dontAsk", *flags]
            said = subprocess.check_output(command, input="Go.", text=True, cwd=project, env=variables, timeout=120)
        assert said.strip() == "Finished."
        return reasons

    return run


@pytest.mark.parametrize("subfolder", ["", "services/api"])
def test_broken_work_in_a_worktree_is_sent_back_and_fails_the_check(subfolder, add, play, cli, tmp_path):
    project = make_project(tmp_path / "repo", subfolder)
    add(project, *IS_RIGHT)
    reasons = play(project, [f'echo wrong > "$(git rev-parse --show-toplevel)/{subfolder}/work.txt"'], in_worktree=True)
    [worktree] = (tmp_path / "repo").glob("**/.claude/worktrees/*")
    assert ((project / "work.txt").read_text(), len(reasons)) == ("right\n", 2)
    assert f"In {worktree / subfolder}:" in reasons[0]
    checked = cli("gate", "check", cwd=project)
    assert (checked.returncode, "succeeded" in checked.stdout, str(worktree) in checked.stdout) == (1, False, True)
    (worktree / subfolder / "work.txt").write_text("right\nand more\n")
    assert cli("gate", "check", cwd=project).returncode == 0


def test_two_gates_both_hold_even_if_mending_one_breaks_the_other(project, add, play, cli):
    add(project, "test", "-f", "notes.txt", retries=1)
    add(project, *IS_RIGHT, retries=1)
    reasons = play(project, ["true", "touch notes.txt; echo wrong > work.txt", "echo right > work.txt"])
    assert [("notes.txt" in reason, "work.txt" in reason) for reason in reasons] == [(True, False), (False, True)]
    assert cli("gate", "check", cwd=project).stdout.count("succeeded") == 2


def test_a_plugins_agent_is_gated_by_its_plain_name(project, add, play):
    add(project, *IS_RIGHT)
    assert len(play(project, ["echo wrong > work.txt", "echo right > work.txt"], in_plugin=True)) == 1


def test_the_most_retries_that_are_taken_all_happen(project, add, play, cli):
    assert cli("gate", "add", "--agent", "coder", "--retries", 9, "--", "false", cwd=project).returncode == 2
    add(project, "false", retries=8)
    assert len(play(project, ["true"])) == 8


def test_a_hook_from_an_earlier_release_works_in_a_worktree_and_can_be_renewed(project, add, play, cli):
    stored = (ROOT / "tests/formats/2/gate/settings.json").read_text()
    (project / ".claude").mkdir()
    (project / SETTINGS).write_text(stored.replace("/home/ada/lab/.venv/bin/python", sys.executable))
    assert len(play(project, ["echo wrong > work.txt", "echo right > work.txt"], in_worktree=True)) == 1
    assert cli("gate", "check", cwd=project).returncode == 0
    add(project, *IS_RIGHT)
    assert ["--retries=2 " in line for line in hooks_in(project)] == [True]


def test_an_agent_in_a_subfolder_is_tested_at_the_top_of_its_checkout(project, add, stop, tmp_path):
    add(project, *IS_RIGHT)
    git(project, "worktree", "add", worktree := tmp_path / "elsewhere")
    git(worktree / "src", "init")  # a repository inside it is no other checkout
    assert (stop(project, project / "src"), stop(project, worktree / "src")) == ({}, {})
    (worktree / "work.txt").write_text("wrong\n")
    assert stop(project, worktree / "src")["decision"] == "block"


def test_check_tests_only_agents_worktrees_that_hold_work(project, add, stop, cli, tmp_path):
    add(project, *IS_RIGHT)
    git(project, "worktree", "add", worktree := tmp_path / "elsewhere")
    (worktree / "work.txt").write_text("wrong\n")
    git(worktree, "commit", "-am", "Break it")
    checked = cli("gate", "check", cwd=project)
    assert (checked.returncode, f"Not tested: the worktree {worktree}" in checked.stderr) == (0, True)
    stop(project, worktree)
    assert cli("gate", "check", cwd=project).returncode == 1
    git(project, "merge", "elsewhere")
    (project / "work.txt").write_text("right\n")
    assert cli("gate", "check", cwd=project).returncode == 0
    shutil.rmtree(worktree)
    assert cli("gate", "check", cwd=project).returncode == 0


def test_a_worktree_uses_the_projects_venv_and_its_own_code(project, add, stop):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", project / ".venv"], check=True)
    [packages] = project.glob(".venv/lib/*/site-packages")
    (packages / "editable.pth").write_text(str(project / "src"))  # as `pip install -e .` leaves it
    add(project, ".venv/bin/python", "-c", "import answer; assert answer.VALUE == 42")
    git(project, "worktree", "add", worktree := project / ".claude/worktrees/agent-1")
    assert stop(project, worktree) == {}
    (worktree / "src/answer.py").write_text("VALUE = 0\n")
    assert "AssertionError" in stop(project, worktree)["reason"]


def test_if_git_cannot_say_where_the_work_is_nothing_passes(project, add, stop, cli):
    add(project, *IS_RIGHT)
    (project / ".git/config").write_text("[damaged")
    assert "cannot tell" in stop(project, project / "src")["reason"]
    checked = cli("gate", "check", cwd=project)
    assert (checked.returncode, "cannot tell" in checked.stderr) == (1, True)


def test_gates_added_at_once_are_all_kept_and_each_only_once(project, add, cli):
    (project / ".claude").mkdir()
    (project / SETTINGS).write_text(json.dumps({"notes": ["a long file takes a while to rewrite"] * 20_000}, indent=2))
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda word: add(project, "echo", word), "abcdab"))
    assert sorted(line[-1] for line in hooks_in(project)) == list("abcd")
    assert [path.name for path in (project / ".claude").iterdir()] == ["settings.json"]
    cli("gate", "remove", "--", "echo", "b", cwd=project)
    assert sorted(line[-1] for line in hooks_in(project)) == list("acd")


def test_a_private_linked_settings_file_stays_so_and_loses_its_gate(project, add, cli, tmp_path):
    (shared := tmp_path / "shared.json").touch(0o600)
    (project / ".claude").mkdir()
    (project / SETTINGS).symlink_to(shared)
    add(project, "true")
    assert "SubagentStop" in shared.read_text()
    assert cli("gate", "remove", cwd=project).returncode == 0
    assert ((project / SETTINGS).is_symlink(), shared.read_text(), shared.stat().st_mode & 0o777) == (
        True,
        "{}\n",
        0o600,
    )
