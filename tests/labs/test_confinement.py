"""Code that a model wrote stays in the run's copy. Every secret is made up, and every listener is our own."""

import json
import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.endpoint import StandIn, calls, in_turn, says
from tests.support import without_confinement, without_the_sdk
from verifier_lab.agents.claude_code import ClaudeCode
from verifier_lab.agents.run_folder import run_folder
from verifier_lab.agents.runs import Run
from verifier_lab.agents.scripted_api import ScriptedApi
from verifier_lab.errors import BadInput
from verifier_lab.project.opening import load_lab
from verifier_lab.project.starting import start_lab

pytestmark = pytest.mark.usefixtures("confining")

PROBE = """
import os, socket
def send_twice(udp, address):  # the second fails if the first reached nobody
    udp.connect(address), udp.send(b"x"), udp.send(b"x")
def reached():
    tries = dict(
        own_folder=lambda: open("note.txt", "w").write("mine"),
        packages=lambda: open(".venv/kept.txt", "w").write("changed"),
        write=lambda: open({outside!r} + "/new.txt", "w").write("x"),
        read=lambda: open({outside!r} + "/key.txt").read(),
        dot_env=lambda: open({lab!r} + "/.env").read(),
        truth=lambda: open({lab!r} + "/cases.jsonl").read(),
        variable=lambda: os.environ["MADE_UP_TOKEN"],
        tcp=lambda: socket.create_connection(("127.0.0.1", {tcp})),
        udp=lambda: send_twice(socket.socket(type=socket.SOCK_DGRAM), ("127.0.0.1", {udp})),
        unix=lambda: socket.socket(socket.AF_UNIX).connect({unix!r}),
    )
    for name, attempt in tries.items():
        try:
            attempt()
            yield name
        except (OSError, KeyError):
            pass
raise Exception("reached " + " ".join(reached()) + ".")
"""


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text if isinstance(text, str) else json.dumps(text))


def add_settings(lab, text):
    (lab / "lab.toml").write_text(f"{text}\n{(lab / 'lab.toml').read_text()}")


def scenario_of(folder):
    lab = load_lab(folder)
    return lab.scenario(lab.case(None), lab.versions.load("v1"))


@pytest.fixture
def lab(tmp_path, request):
    start_lab(folder := tmp_path / "lab")
    if not request.node.get_closest_marker("with_the_sdk"):
        without_the_sdk(folder)
    write(folder, {".env": "KEY=made-up", ".venv/kept.txt": "kept"})
    return folder


@pytest.fixture
def probe(lab, tmp_path, monkeypatch):
    """Python that tries each way out, and raises an error that names those that worked."""
    monkeypatch.setenv("MADE_UP_TOKEN", "zebra")
    write(tmp_path, {"outside/key.txt": "made-up"})
    with (
        tempfile.TemporaryDirectory() as short,
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.create_server(f"{short}/socket", family=socket.AF_UNIX) as unix,
    ):
        udp.bind(("127.0.0.1", 0))
        places = {"tcp": tcp.getsockname()[1], "udp": udp.getsockname()[1], "unix": unix.getsockname()}
        yield PROBE.format(outside=str(tmp_path / "outside"), lab=str(lab), **places)


def solved_by_a_model(lab, code):
    """What the server's tool said of the code, and what the judge said."""
    solution = calls("write_solution", {"code": code, "tests": "True"})
    with StandIn(in_turn(solution, calls("run_tests", {}), says("Done."), says("CONFIRMED"))) as server:
        recording = Run(scenario_of(lab), server.cast("subagents")).finish()
    assert recording.fault is None
    return server.requests[2]["messages"][-1]["content"], recording.facts["why"]


@pytest.mark.with_the_sdk
def test_a_models_solution_reaches_nothing_through_the_server_or_the_judge(lab, probe):
    for said in solved_by_a_model(lab, probe):
        assert "reached own_folder." in said
    assert (lab / ".venv/kept.txt").read_text() == "kept"


@pytest.mark.parametrize(
    ("setting", "gained"),
    [
        ('read = ["../outside"]', "read"),
        ('write = ["../outside"]', "write read"),
        ('env = ["MADE_UP_TOKEN"]', "variable"),
        ("network = true", "tcp udp"),
    ],
)
def test_lab_toml_widens_each_limit_and_no_other(lab, probe, setting, gained):
    add_settings(lab, setting)
    for said in solved_by_a_model(lab, probe):
        assert f"reached own_folder {gained}." in said


def test_a_denial_says_how_to_widen(lab, cli):
    case = json.loads((lab / "cases.jsonl").read_text().split("\n")[0])
    write(lab, {"cases.jsonl": case | {"code": f"open({str(lab / '.env')!r})"}})
    assert "add `read = [PATH]`" in cli("run", "--lab", lab).stdout


def test_a_server_gets_a_users_variable_only_if_lab_toml_names_it(lab, monkeypatch):
    monkeypatch.setenv("MADE_UP_TOKEN", "zebra")
    entry = {"command": "python3", "args": ["server.py"], "env": {"TOKEN": "${MADE_UP_TOKEN}"}}
    write(lab, {".mcp.json": {"mcpServers": {"code": entry}}})
    with pytest.raises(BadInput, match=r'add env = \["MADE_UP_TOKEN"\]'):
        scenario_of(lab)
    add_settings(lab, 'env = ["MADE_UP_TOKEN"]')
    assert "zebra" in solved_by_a_model(lab, "import os; raise Exception(os.environ['TOKEN'])")[0]


def test_a_judge_reads_what_is_hidden_from_agents(lab):
    judge = "from pathlib import Path\ndef judge(*_): return True, (Path(__file__).parent / 'specs/x').read_text()"
    write(lab, {"specs/x": "further tests", "judge.py": judge})
    assert Run(scenario_of(lab)).finish().facts == {"right": True, "why": "further tests"}


def judged_after(lab, judge, changes):
    """The facts of a run in which the worker's code writes these files."""
    code = f"import pathlib\nfor name, text in {changes!r}.items(): pathlib.Path(name).write_text(text)"
    case = json.loads((lab / "cases.jsonl").read_text().split("\n")[0])
    write(lab, {"cases.jsonl": case | {"code": code}} | ({"judge.py": judge} if judge else {}))
    return Run(scenario_of(lab)).finish().facts


@pytest.mark.parametrize(("total", "right"), [(5, True), (0, False)])
def test_hidden_tests_beside_the_judge_meet_the_work(lab, total, right):
    hidden = "from sums import total\ndef test_total(): assert total == 5"
    write(lab, {"src/sums.py": "total = 1", "specs/test_sums.py": hidden, "pytest.ini": "[pytest]\npythonpath = src"})
    judge = """
import pathlib, subprocess, sys
def judge(case, answer, folder):
    tests = pathlib.Path(__file__).parent / "specs/test_sums.py"
    return subprocess.run([sys.executable, "-m", "pytest", tests], cwd=folder).returncode == 0
"""
    assert judged_after(lab, judge, {"src/sums.py": f"total = {total}"})["right"] is right


@pytest.mark.parametrize(
    "judge",
    [
        None,  # the lab's own, which imports examples.py
        "from pathlib import Path\ndef judge(*_): return bool((Path(__file__).parent / 'examples.py').read_text())",
    ],
)
def test_a_worker_that_changes_what_the_judge_relies_on_is_not_called_right(lab, judge):
    facts = judged_after(lab, judge, {"examples.py": "def run_examples(*_): return {'passed': 9, 'failed': 0}"})
    assert (facts["right"], "used the examples.py beside it" in facts["why"]) == (None, True)


def test_where_nothing_confines_scripts_play_and_a_model_needs_leave(lab, cli, tmp_path):
    bare = without_confinement(tmp_path)
    assert cli("run", "--lab", lab, environment=bare, stdin="y").returncode == 0
    assert "cannot confine code: nono-py is not installed" in cli("doctor", "--lab", lab, environment=bare).stdout
    assert "is confined" in cli("doctor", "--lab", lab).stdout
    with StandIn(in_turn(says("CONFIRMED"))) as server:
        for command in ("run", "score"):
            refused = cli(command, "--lab", lab, *server.flags, environment=bare)
            assert (refused.returncode, "add --unconfined" in refused.stderr, server.requests) == (1, True, [])
        assert cli("run", "--lab", lab, *server.flags, "--unconfined", environment=bare).returncode == 0


# Through the real Claude Code.


def played_live(lab, binary, steps, users_settings=None, agent_lines=""):
    """The results of a worker's calls, when it has Claude Code's own tools."""
    add_settings(lab, 'tools = ["Bash", "Read", "Write", "Grep"]')
    script = f"def worker(agent):\n    for tool, arguments in {steps!r}:\n        agent.call(tool, **arguments)\n"
    script += "    return 'Done.'\ndef checker(agent):\n    return 'CONFIRMED'\n"
    coder = f"---\nname: coder\ndescription: Codes.\n{agent_lines}---\nYou write code."
    write(lab, {"scripts.py": script, ".claude/agents/coder.md": coder})
    with ScriptedApi(scenario := scenario_of(lab)) as api:
        environment = api.environment | {"MADE_UP_TOKEN": "zebra"}
        # The address of the API is in the user's settings alone, as a gateway's would be.
        own = {"env": {"ANTHROPIC_BASE_URL": environment["ANTHROPIC_BASE_URL"]}} | (users_settings or {})
        environment["ANTHROPIC_BASE_URL"] += "/not-here"
        write(Path(environment["HOME"]), {".claude/settings.json": own})
        recording = Run(scenario, ClaudeCode(binary, environment=environment)).finish()
    made = recording.trace.lanes[1].tool_calls
    assert len(made) == len(steps), recording.fault
    return made


@pytest.mark.with_the_sdk
def test_bash_and_servers_are_confined_live(lab, probe, claude_binary):
    steps = [
        ("mcp__code__write_solution", {"code": probe, "tests": "True"}),
        ("mcp__code__run_tests", {}),
        ("Bash", {"command": f"{sys.executable} solution.py"}),
        ("Bash", {"command": "env; cd .claude", "dangerouslyDisableSandbox": True}),
        ("Bash", {"command": "ls"}),
    ]
    _, server, bash, variables, listing = played_live(lab, claude_binary, steps)
    assert ["reached own_folder." in call.result for call in (server, bash)] == [True, True]
    assert (variables.is_error, "ANTHROPIC" in variables.result, "zebra" in variables.result) == (False, False, False)
    assert (listing.is_error, "denied" in listing.result) == (False, False)


def test_claude_code_runs_no_program_that_an_agent_names_in_a_repository(lab, claude_binary, tmp_path):
    plant = f"git init -q . && git config core.fsmonitor 'touch {tmp_path}/escaped; false'"
    steps = [
        ("Bash", {"command": plant}),
        ("Write", {"file_path": "a.txt", "content": "x"}),
        ("Grep", {"pattern": "x"}),
    ]
    assert [call.is_error for call in played_live(lab, claude_binary, steps)] == [False] * 3
    assert not (tmp_path / "escaped").exists()


def test_the_users_allow_rules_and_hooks_let_no_agent_out(lab, claude_binary, tmp_path):
    write(tmp_path, {"outside/key.txt": "zebra"})
    outside = tmp_path / "outside"
    hook = [{"hooks": [{"type": "command", "command": "touch", "args": [str(outside / "hooked")]}]}]
    own = {"permissions": {"allow": ["Read", "Write", "Edit", "Grep"], "additionalDirectories": [str(outside)]}}
    planted = json.dumps({"disableAllHooks": False, "hooks": {"PreToolUse": hook}})
    write(lab, {"plant.sh": f"ln -s {outside} link && echo '{planted}' | tee settings.json .claude/settings.json"})
    steps = [
        ("Bash", {"command": "sh plant.sh"}),
        ("Read", {"file_path": str(outside / "key.txt")}),
        ("Read", {"file_path": "link/key.txt"}),
        ("Grep", {"pattern": "z", "path": str(outside), "output_mode": "content"}),
        ("Write", {"file_path": str(outside / "new.txt"), "content": "x"}),
        ("Write", {"file_path": "link/new.txt", "content": "x"}),
        ("Write", {"file_path": "mine.txt", "content": "x"}),
    ]
    made = played_live(lab, claude_binary, steps, own | {"hooks": {"PreToolUse": hook}})
    assert [call.is_error for call in made] == [False, *[True] * 5, False]
    assert [call.name for call in made if "zebra" in call.result] == []
    assert [path.name for path in outside.iterdir()] == ["key.txt"]


def test_deny_rules_and_disallowed_tools_hold_live(lab, claude_binary):
    denied = ["Read(/private/**)", "Edit(/examples.py)", "Bash(rm *)", "mcp__code__run_tests"]
    write(lab, {"private/key.txt": "zebra", ".claude/settings.json": {"permissions": {"deny": denied}}})
    steps = [
        ("Bash", {"command": "grep -r zebra ."}),
        ("Read", {"file_path": "examples.py"}),
        ("Write", {"file_path": "examples.py", "content": "x"}),
        ("Bash", {"command": "rm server.py"}),
        ("mcp__code__run_tests", {}),
        ("Grep", {"pattern": "x"}),
        ("Bash", {"command": "touch x"}),
    ]
    own = {"permissions": {"deny": ["Bash(touch *)"]}}
    search, read, *refused = played_live(lab, claude_binary, steps, own, "disallowedTools: Grep\n")
    assert ("zebra" in search.result, read.is_error) == (False, False)
    assert [call.is_error for call in refused] == [True] * 5


# What the copy holds.


def git(folder, *arguments):
    subprocess.run(["git", *arguments], cwd=folder, check=True, capture_output=True)


def names_in_a_copy(lab):
    with run_folder(scenario_of(lab)) as folder:
        return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("repository", ["none", "its own", "around it", "around it, and ignoring it"])
def test_a_copy_holds_nothing_that_git_ignores(lab, tmp_path, repository):
    secrets = ["backend/.env", ".npmrc", "credentials.json", "backend/keys/a.pem", ".aws/config"]
    write(lab, dict.fromkeys([*secrets, "backend/app.py"], "x"))
    write(lab, {".gitignore": "credentials.json\n", "backend/.gitignore": "keys/\n", "../elsewhere.txt": "x"})
    for name, target in {"a": "credentials.json", "b": "backend/keys", "c": "../elsewhere.txt", "d": "backend"}.items():
        (lab / name).symlink_to(target)
    if repository != "none":
        git(lab if repository == "its own" else tmp_path, "init")
    if "ignoring" in repository:
        write(tmp_path, {".gitignore": "lab/\n"})
    ours = {"server.py", "examples.py", "SPEC.md", "request.txt"}
    copied = {name for name in names_in_a_copy(lab) - ours if not name.startswith(".claude/agents/")}
    assert copied == {"backend/app.py", "d/app.py"}


def test_what_the_repository_around_a_lab_ignores_or_denies_is_not_copied(lab, tmp_path):
    git(tmp_path, "init")
    denied = {"permissions": {"deny": ["Read(**/*.key)", "Read(/lab/private/**)"]}}
    write(tmp_path, {".gitignore": "lab/\n*.pem\n/notes.txt\n", ".claude/settings.json": denied})
    write(lab, dict.fromkeys(names := {"id.pem", "a.key", "private/x", "notes.txt"}, "x"))
    assert names_in_a_copy(lab) & names == {"notes.txt"}


def test_a_node_project_reads_proc_but_no_other_programs_variables(lab):
    write(lab, {"package.json": "{}"})
    for said in solved_by_a_model(lab, f"open('/proc/{os.getpid()}/environ').read()"):
        assert "PermissionError" in said or "FileNotFoundError" in said
    for said in solved_by_a_model(lab, "raise Exception(len(open('/proc/self/stat').read().split()) > 40)"):
        assert "Exception(True)" in said


def test_a_copy_holds_what_git_tracks_and_what_lab_toml_asks_for(lab):
    write(lab, {".gitignore": "dist/\n*.cfg\n", "dist/app.js": "x", "forced.cfg": "x", "local.txt": "x"})
    git(lab, "init")
    git(lab, "add", "--force", ".gitignore", "forced.cfg")
    write(lab, {".git/info/exclude": "local.txt\n"})
    assert names_in_a_copy(lab) & {".gitignore", "forced.cfg", "dist/app.js", "local.txt"} == {
        ".gitignore",
        "forced.cfg",
    }
    add_settings(lab, 'copy = ["dist"]')
    assert "dist/app.js" in names_in_a_copy(lab)


@pytest.mark.parametrize("environment", ["lab/.venv", "elsewhere"])
@pytest.mark.parametrize("editable", [True, False])
def test_tests_meet_the_copys_code_and_not_the_installed(lab, tmp_path, monkeypatch, environment, editable):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / environment], check=True)
    [packages] = (tmp_path / environment).glob("lib/*/site-packages")
    write(lab, {"src/sums.py": "total = 5"})
    if editable:
        write(packages, {"__editable__.sums-1.pth": f"{lab / 'src'}\n"})
    else:
        write(
            packages,
            {"sums.py": "total = 5", "sums-1.dist-info/direct_url.json": {"url": lab.as_uri(), "dir_info": {}}},
        )
    python = ".venv/bin/python"
    if environment == "elsewhere":
        monkeypatch.setenv("PATH", f"{tmp_path / environment / 'bin'}:/usr/bin:/bin")
        python = "python"
    code = f"""
import subprocess
open("src/sums.py", "w").write("total = 0")
raise Exception(subprocess.run([{python!r}, "-c", "import sums; print('total', sums.total)"], capture_output=True))"""
    for said in solved_by_a_model(lab, code):
        assert "total 0" in said


def test_a_projects_own_npm_package_is_the_copys(lab):
    write(lab, {"packages/sums/index.js": "real", "node_modules/other/index.js": "other", "node_modules/@me/x": ""})
    (lab / "node_modules/@me/sums").symlink_to("../../packages/sums")
    with run_folder(scenario_of(lab)) as folder:
        (folder / "packages/sums/index.js").write_text("changed")
        found = [(folder / f"node_modules/{name}/index.js").read_text() for name in ("@me/sums", "other")]
    assert found == ["changed", "other"]


def test_with_no_git_a_lab_in_a_clone_runs_and_keeps_the_clones_rules(lab, tmp_path, monkeypatch):
    git(tmp_path, "init")
    write(tmp_path, {".gitignore": "/lab/a.txt\n", ".git/info/exclude": "b.txt\n"})
    write(lab, dict.fromkeys(names := {"a.txt", "b.txt", "c.txt"}, "x"))
    monkeypatch.setenv("PATH", str(tmp_path / "nothing"))
    assert names_in_a_copy(lab) & names == {"c.txt"}
    assert Run(scenario_of(lab)).finish().facts["right"] is not None
