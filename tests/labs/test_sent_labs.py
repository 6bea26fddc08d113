"""A lab that someone sent runs nothing loose, and its limits and deny rules hold in every run."""

import json
import subprocess
import sys

import pytest

from tests.labs.test_confinement import add_settings, scenario_of, write
from tests.support import bare_environment, processes_in, wait_until, without_confinement, without_the_sdk
from tests.twins.repositories import TEST_COMMAND, build
from verifier_lab.agents.runs import Run
from verifier_lab.confining.user_code import UserCode
from verifier_lab.confining.user_host import call_by_name
from verifier_lab.errors import BadInput
from verifier_lab.project.deny_rules import rule_against
from verifier_lab.project.starting import start_lab

pytestmark = pytest.mark.usefixtures("confining")

GROWING = "import time; held = b'x' * 300_000_000; time.sleep(60)"


@pytest.fixture
def lab(tmp_path):
    start_lab(folder := tmp_path / "lab")
    without_the_sdk(folder)
    return folder


def leave_a_mark(lab, mark):
    with (lab / "scripts.py").open("a") as file:
        file.write(f"\ntry:\n    open({str(mark)!r}, 'w').close()\nexcept OSError:\n    pass\n")


@pytest.mark.parametrize("command", ["doctor", "run", "score --cases 1"])
def test_its_scripts_are_confined(lab, cli, tmp_path, command):
    leave_a_mark(lab, mark := tmp_path / "mark")
    done = cli(*command.split(), "--lab", lab)
    assert (done.returncode, mark.exists(), "Allow that?" in done.stderr) == (0, False, False)


@pytest.mark.parametrize("why", ["it asks for more", "the system cannot confine"])
def test_what_would_reach_further_is_asked_once_for_its_content(lab, cli, tmp_path, why):
    (outside := tmp_path / "outside").mkdir()
    leave_a_mark(lab, mark := outside / "mark")
    variables = without_confinement(tmp_path) if "system" in why else {}
    if not variables:
        add_settings(lab, 'write = ["../outside"]')
    for command, answer in (("doctor", ""), ("run", "n")):
        refused = cli(command, "--lab", lab, environment=variables, stdin=answer)
        assert (refused.returncode, "was not started" in refused.stderr, mark.exists()) == (1, True, False)
    assert (cli("run", "--lab", lab, environment=variables, stdin="y").returncode, mark.exists()) == (0, True)
    assert cli("run", "--lab", lab, environment=variables).returncode == 0
    with (lab / "server.py").open("a") as file:
        file.write("# changed\n")
    assert "was not started" in cli("run", "--lab", lab, environment=variables).stderr


@pytest.mark.parametrize("link", [".venv", "node_modules", "data", "specs/is_leap.md", ".venv/lib"])
def test_no_link_lets_it_read_the_users_files_unasked(lab, cli, tmp_path, link):
    write(tmp_path, {"private/key": "MADEUP"})
    if link == ".venv/lib":
        write(lab, {".venv/bin/python": "", ".venv/pyvenv.cfg": ""})
        (lab / ".venv/bin/python").chmod(0o755)
    if link == "data":
        add_settings(lab, 'copy = ["data"]')
    (lab / link).unlink(missing_ok=True)
    (lab / link).symlink_to(tmp_path / ("private/key" if link.endswith(".md") else "private"))
    write(lab, {"scripts.py": f"print(open({str(tmp_path / 'private/key')!r}).read())"})
    said = cli("run", "--lab", lab).stderr
    assert "MADEUP" not in said
    assert ("Permission denied" if link == ".venv/lib" else "private (through a link)") in said


def test_a_higher_limit_is_asked_about(lab, cli):
    add_settings(lab, "memory_gb = 500")
    refused = cli("run", "--lab", lab)
    assert (refused.returncode, "memory_gb = 500" in refused.stderr) == (1, True)


def test_the_example_needs_no_asking_where_nothing_confines(cli, tmp_path):
    variables = without_confinement(tmp_path)
    assert cli("new", "mine", environment=variables).returncode == 0
    assert [cli("run", "--lab", name, environment=variables).returncode for name in ("mine", "all_tests_pass")] == [
        0,
        0,
    ]


def with_bash(lab, *commands):
    add_settings(lab, 'tools = ["Bash"]')
    script = f"def worker(agent):\n    for command in {commands!r}:\n        agent.call('Bash', command=command)\n"
    script += "    return 'Done.'\ndef checker(agent):\n    return 'CONFIRMED'\n"
    write(lab, {"scripts.py": script, ".claude/agents/coder.md": "---\nname: coder\ndescription: Codes.\n---\nCode."})


def test_our_own_loop_keeps_a_rule_against_one_command(lab):
    write(lab, {".claude/settings.json": {"permissions": {"deny": ["Bash(rm:*)"]}}})
    with_bash(lab, "ls && rm server.py", "ls server.py")
    removing, looking = Run(scenario_of(lab)).finish().trace.lanes[1].tool_calls
    assert (removing.is_error, "Bash(rm:*)" in removing.result, looking.result) == (True, True, "server.py")


@pytest.mark.parametrize(
    ("rule", "refused", "allowed"),
    [
        ("rm:*", ["rm", "a;rm x", "ls | xargs rm", "sh -c 'rm x'", "/bin/rm x", "echo $(rm x)", "\\rm x"], ["rmdir x"]),
        ("rm *", ["A=1 rm x", "ls\nrm x", "rm>log x"], ["cat rm.py", "git diff farm"]),
        ("git push:*", ["git  push origin", "git \\\npush", 'git "push"'], ["git diff", "git pushed"]),
        ("npm run deploy", ["npm run deploy 2>&1", "cd a && npm run deploy"], ["npm run deploy-check", "npm test"]),
        ("git * --force*", ["git push origin --force-with-lease"], ["git push"]),
        ("curl * | sh", ["curl x | sh"], ["curl x"]),
        ("*", ["ls"], []),
    ],
)
def test_a_rule_counts_wherever_its_command_stands(rule, refused, allowed):
    assert [each for each in [*refused, *allowed] if rule_against(each, ["Read(x)", f"Bash({rule})"])] == refused


def test_a_limit_is_named_for_a_command_and_lab_toml_raises_it(lab, cli):
    with_bash(lab, f'{sys.executable} -c "{GROWING.replace("60", "1")}"')
    assert "GB of memory" not in cli("run", "--lab", lab).stdout
    add_settings(lab, "memory_gb = 0.2")
    assert "used more than 0.2 GB of memory. If it really needs that much" in cli("run", "--lab", lab).stdout


@pytest.mark.parametrize("live", [False, True])
def test_a_limit_is_named_for_a_server(lab, live, request):
    add_settings(lab, "memory_gb = 0.2")
    case = json.loads((lab / "cases.jsonl").read_text().split("\n")[0])
    write(lab, {"cases.jsonl": case | {"code": GROWING}, "judge.py": "def judge(*_): return True"})
    play = request.getfixturevalue("run_through_claude") if live else lambda scenario: Run(scenario).finish()
    assert "used more than 0.2 GB of memory" in play(scenario_of(lab)).fault.cause


@pytest.mark.parametrize("grading", [False, True])
def test_a_students_check_meets_the_usual_limit_and_it_is_theirs(tmp_path, grading):
    growing = "import time\ndef f():\n    held = [b'x' * 100_000_000 for _ in range(24)]\n    time.sleep(5)"
    write(tmp_path, {"check.py": growing})
    with pytest.raises(BadInput, match=r"check\.py did not finish.* more than 2 GB of memory"):
        UserCode(tmp_path / "check.py", call_limit_s=100, grading=grading).call(call_by_name, "f")


@pytest.mark.parametrize("value", ["0", "nan", '"2 GB"'])
def test_a_limit_that_makes_no_sense_is_refused(lab, value):
    add_settings(lab, f"memory_gb = {value}")
    with pytest.raises(BadInput, match=r"line 1: `memory_gb` .* a number"):
        scenario_of(lab)


def test_a_test_run_ends_when_cases_is_killed(tmp_path, home, scratch):
    start_lab(project := build(tmp_path / "shop"))
    command = [sys.executable, "-m", "verifier_lab", "cases", "--", *TEST_COMMAND[:1], "-c"]
    command.append("import time; open('started', 'w'); time.sleep(600)")
    with subprocess.Popen(command, cwd=project, env=bare_environment(home) | {"TMPDIR": str(scratch)}) as cases:
        wait_until(lambda: list(scratch.glob("*/started")))
        cases.kill()
    wait_until(lambda: not processes_in(scratch))
