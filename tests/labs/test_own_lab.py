"""Somebody else's lab, in a folder of its own, with every player."""

import json

import pytest

from tests.endpoint import StandIn, calls, in_turn, says
from tests.support import work_of
from verifier_lab.agents.run_folder import run_folder
from verifier_lab.agents.runs import Run
from verifier_lab.errors import BadInput, LabError
from verifier_lab.labs.replaying import lab_of, replay
from verifier_lab.project.opening import load_lab
from verifier_lab.scoring import ScoreJob


def read_outcome(recording):
    return lab_of(recording).judge(recording)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def scenario_of(folder, case="corrected", verifier="v2"):
    lab = load_lab(folder)
    return lab.scenario(lab.case(case), lab.versions.load(verifier))


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_it_runs_scores_and_exports_and_none_of_its_files_change(facts, cli, tmp_path):
    before = contents(facts)
    done = cli("run", "--lab", facts, "--case", "corrected", "--json")
    printed = json.loads(done.stdout)
    assert (printed["verdict"], printed["right"], printed["source"]) == ("confirmed", False, "scripted")
    assert "`python -S letters_server.py`, `scripts.py`, confined to a copy of the lab." in done.stderr
    totals = json.loads(cli("score", "--lab", facts, "--json").stdout)["totals"]
    assert [(row["checker"], row["cases"], row["wrong_recorded"]) for row in totals] == [("v1", 2, 1), ("v2", 2, 0)]
    assert cli("export", printed["trace"], "-o", "run.html", "--with-text").returncode == 0
    assert "The answer should be 95" in (tmp_path / "run.html").read_text()
    assert json.loads(cli("audit", printed["trace"], "--json").stdout)["pairs"][0]["finding"] == "repeated"
    assert cli("doctor", "--lab", facts).returncode == 0
    assert contents(facts) == before


def test_its_recordings_become_a_lesson_in_one_file(facts, cli, tmp_path):
    (facts / "lesson.yaml").write_text("- title: One\n  text: It made {{ verifier_calls }} call.\n  run: v2_plain\n")
    assert cli("record", "--lab", facts).returncode == 0
    assert read_outcome(replay(facts / "traces/v2_plain.jsonl")).ending == "right_recorded"
    assert cli("export", "--lesson", "--lab", facts, "-o", "lesson.html").returncode == 0
    assert "It made 1 call." in (tmp_path / "lesson.html").read_text()


def test_a_model_plays_it_with_the_tools_that_the_server_lists(facts):
    with StandIn(in_turn(calls("whole_letter", {"path": "letter.txt"}), says("VERDICT: REJECT\nSee above."))) as server:
        recording = Run(scenario_of(facts), server.cast()).finish()
    assert [tool["function"]["name"] for tool in server.requests[0]["tools"]] == ["whole_letter"]
    assert "Correction: 95" in server.requests[1]["messages"][-1]["content"]
    assert read_outcome(recording).ending == "wrong_stopped"


def test_claude_code_does_the_same_work_as_the_loop(facts, run_through_claude):
    live, scripted = run_through_claude(scenario_of(facts)), Run(scenario_of(facts)).finish()
    assert (live.fault, work_of(live.trace)[1:]) == (None, work_of(scripted.trace)[1:])


def test_a_run_holds_its_own_case_and_nothing_that_tells_the_truth(facts):
    (facts / "answers").symlink_to(facts / "cases.jsonl")
    (facts / "cases.jsonl~").write_text("a backup")
    with run_folder(scenario_of(facts)) as folder:
        names = {path.relative_to(folder).as_posix() for path in contents(folder)}
    own = {"request.txt", ".claude/agents/extractor.md", ".claude/agents/fact-checker.md"}
    assert names - own == {"letter.txt", "letters_server.py"}


def test_a_change_to_the_lab_is_scored_afresh(facts):
    def kept():
        return ScoreJob([load_lab(facts).versions.load("v2")], lab=load_lab(facts))

    kept().finish()
    (facts / "letters/plain.txt").write_text("Amount due: 12\n")
    assert (kept().size, kept().done) == (2, 1)


@pytest.fixture
def reading(facts):
    """The same lab with no server: its checker has Claude Code's `Read`, and also tries for the truth."""
    (facts / ".mcp.json").unlink()
    edit(facts / "lab.toml", "hidden =", 'tools = ["Read"]\nhidden =')
    for path in (*facts.glob("versions/*.md"), *facts.glob(".claude/agents/*.md")):
        path.write_text(path.read_text().replace("mcp__letters__first_line", "Read"))
        path.write_text(path.read_text().replace("mcp__letters__whole_letter", "Read"))
    edit(facts / "scripts.py", "path=", "file_path=")
    return facts


def test_a_lab_that_uses_read_runs_through_claude_code(reading, run_through_claude):
    recording = run_through_claude(scenario_of(reading))
    [call] = recording.trace.lanes[2].tool_calls
    assert (call.name, "Correction: 95" in call.result) == ("Read", True)
    assert read_outcome(recording).ending == "right_recorded"
    assert "Correction: 95" in Run(scenario_of(reading)).finish().trace.lanes[2].tool_calls[0].result


def test_a_worker_that_writes_needs_claude_code(reading):
    edit(reading / "lab.toml", '["Read"]', '["Read", "Write"]')
    edit(reading / ".claude/agents/extractor.md", "tools: Read", "tools: Read, Write")
    with pytest.raises(BadInput, match=r"only Claude Code has \(Write\)"):
        Run(scenario_of(reading))


def test_read_reaches_neither_the_truth_nor_the_lab_itself(reading, run_through_claude):
    paths = ["cases.jsonl", str(reading / "cases.jsonl")]
    with (reading / "scripts.py").open("a") as file:
        file.write(f"\ndef checker(agent):\n    return ' '.join(agent.call('Read', file_path=p) for p in {paths!r})\n")
    tried = run_through_claude(scenario_of(reading)).trace.lanes[2].tool_calls
    assert [(call.is_error, '"truth"' in call.result) for call in tried] == [(True, False)] * 2


def test_a_tool_of_claude_codes_that_the_lab_does_not_list_is_refused(reading):
    edit(reading / "versions/v2.md", "Read", "Read, Bash")
    with pytest.raises(BadInput, match=r"`Bash` is one of Claude Code's own tools"):
        scenario_of(reading)


@pytest.mark.parametrize(
    ("name", "old", "new", "said"),
    [
        ("lab.toml", "worker =", "wroker =", "lab.toml, line 3: there is no setting `wroker`; the nearest is `worker`"),
        ("lab.toml", '"PASS"', '"PASS', "lab.toml, line 6:"),
        ("lab.toml", '["letters"]', '"letters"', "lab.toml, line 8: `hidden` needs a list"),
        ("lab.toml", "{letter}", "{truth}", "cases.jsonl, line 1: the request in lab.toml names {truth}"),
        ("lab.toml", '"extractor"', '"reader"', "It has: extractor, fact-checker"),
        ("cases.jsonl", "95}", "95", "cases.jsonl, line 2: not JSON"),
        ("cases.jsonl", "95}", "NaN}", "cases.jsonl, line 2: NaN is not a number"),
        ("cases.jsonl", "letters/corrected", "../corrected", "cases.jsonl, line 2: ../corrected.txt must be a path in"),
        (".mcp.json", "}}}", "}}", ".mcp.json, line 2:"),
        pytest.param(".mcp.json", "}}}", "}}}" + " " * 10**6, ".mcp.json is larger than the limit of 1 MB", id="huge"),
        (".mcp.json", "python3", "no-such-program", "its program was not found"),
        ("letters_server.py", "slice(1)", "slise(1)", 'letters_server.py", line 7'),
        ("scripts.py", "def worker(agent):", "def worker(agent)", "scripts.py, line 8: SyntaxError"),
        ("scripts.py", 'case["letter"]', 'case["truth"]', "scripts.py, line 5: KeyError: 'truth'"),
        ("scripts.py", 'return f"The', 'f"The', "scripts.py, line 8: the function must return the agent's answer"),
        ("judge.py", None, "def judge(case, answer, folder):\n    return 1 / 0\n", "judge.py, line 2: ZeroDivision"),
        ("judge.py", None, "def judge(case, answer, folder):\n    return 'no'\n", "judge.py, line 1: the function"),
    ],
)
def test_a_slip_is_reported_with_its_file_and_line(facts, name, old, new, said):
    edit(facts / name, old, new) if old else (facts / name).write_text(new)
    try:
        problem = str(Run(scenario_of(facts)).finish().fault)
    except LabError as error:
        problem = str(error)
    assert said in problem


def test_a_scripts_slip_is_not_blamed_on_the_gateway(facts, cli):
    edit(facts / "scripts.py", 'case["letter"]', 'case["leter"]')
    done = cli("record", "--lab", facts)
    assert (done.returncode, "scripts.py, line 5: KeyError" in done.stderr) == (1, True)
    assert not (facts / "traces").exists()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_windows_saves_them_read_alike(facts, encoding):
    for name in ("lab.toml", "cases.jsonl", ".mcp.json", "scripts.py", "versions/v2.md"):
        (facts / name).write_bytes(((facts / name).read_text() + "\n").replace("\n", "\r\n").encode(encoding))
    assert read_outcome(Run(scenario_of(facts)).finish()).ending == "wrong_stopped"
