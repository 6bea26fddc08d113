import json
import shutil

import pytest

from verifier_lab.common.course_writing import write_course
from verifier_lab.errors import BadInput
from verifier_lab.project.opening import load_lab
from verifier_lab.project.starting import start_lab


@pytest.fixture
def project(facts):
    """Agents and a server, but no lab yet."""
    for name in ("lab.toml", "cases.jsonl", "scripts.py"):
        (facts / name).unlink()
    shutil.rmtree(facts / "versions")
    return facts


def test_a_new_lab_runs_at_once_and_is_not_written_twice(cli):
    assert cli("new", "mine").returncode == 0
    printed = json.loads(cli("run", "--lab", "mine", "--verifier", "v2", "--json").stdout)
    assert (printed["lab"], printed["verdict"]) == ("mine", "rejected")
    again = cli("new", "mine")
    assert (again.returncode, "is a lab already" in again.stderr) == (2, True)


def test_a_project_with_agents_gets_only_the_labs_own_files(project):
    (project / ".env").write_text("KEY=1")
    before = {path: path.read_bytes() for path in project.rglob("*") if path.is_file()}
    assert start_lab(project) == (["lab.toml", "cases.jsonl", "versions/v1.md"], True)
    assert {path: path.read_bytes() for path in before} == before
    lab = load_lab(project)
    about = lab.manifest
    assert (about.worker, about.checker, about.hidden) == ("extractor", "fact-checker", (".env",))
    assert lab.versions.installed().name == "v1"
    with pytest.raises(BadInput, match="no cases yet"):
        lab.cases()


def test_a_file_that_is_there_is_kept(project):
    (project / "cases.jsonl").write_text("mine")
    assert "cases.jsonl" not in start_lab(project)[0]
    assert (project / "cases.jsonl").read_text() == "mine"


def test_a_project_with_no_agents_gets_two_starters_and_not_the_example(tmp_path, cli):
    (tmp_path / "server.py").write_text("mine")
    assert start_lab(tmp_path) == (["lab.toml", "cases.jsonl", "versions/v1.md", "versions/v2.md"], True)
    assert (tmp_path / "server.py").read_text() == "mine"
    for command in ("doctor", "score"):
        done = cli(command, "--lab", ".")
        assert (done.returncode != 0, "verifier-lab cases" in done.stdout + done.stderr) == (True, True)


def test_a_reviewer_alone_gets_every_tool_and_no_guess_at_its_verdicts(tmp_path):
    (tmp_path / ".claude/agents").mkdir(parents=True)
    text = "---\nname: reviewer\ndescription: Reviews.\n---\nSay APPROVE or REQUEST CHANGES."
    (tmp_path / ".claude/agents/reviewer.md").write_text(text)
    start_lab(tmp_path)
    about = load_lab(tmp_path).manifest
    assert (about.worker, about.confirms, about.rejects) == ("", "CONFIRMED", "REJECTED")
    assert {"Read", "Grep", "Bash"} <= set(about.tools)


def test_new_names_the_reviewers_that_it_finds_or_says_that_there_is_none(tmp_path, cli):
    found = [".claude/commands/review.md", ".claude/skills/code-review/SKILL.md", ".codex/agents/reviewer.toml"]
    for name in (*(f"has/{name}" for name in found), "has/.claude/commands/deploy.md", "lacks/shop.py"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    said = cli("new", "has").stdout
    assert ([name for name in found if name not in said], "deploy" in said, "--command" in said) == ([], False, True)
    assert "No reviewer was found" in cli("new", "lacks").stdout


def test_init_leaves_somebody_elses_project_alone(project):
    before = sorted(project.rglob("*"))
    with pytest.raises(BadInput, match="use `new`"):
        write_course(project)
    assert sorted(project.rglob("*")) == before
