import json
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from verifier_lab import doctor
from verifier_lab.agents.scripted_api import ScriptedApi
from verifier_lab.common import course as course_module
from verifier_lab.confining.confinement import DENIAL, why_it_cannot_confine
from verifier_lab.course.classroom.room import Classroom
from verifier_lab.doctor import examine
from verifier_lab.doctor.server_entry import try_server_entry
from verifier_lab.errors import LabError
from verifier_lab.ui.app_trial import try_app
from verifier_lab.views.lesson import build_lesson

# No page or command reads these. The example lab has tests of its own.
NOT_READ = re.compile(
    r"run.sh|instructor/.*"
    r"|docs/[^/]*\.(md|webp)|checks/README.md|data/model_card.md|stream_parse.py|labs/all_tests_pass/.*"
)


def findings(done):
    return {each["name"]: (each["state"], each["detail"]) for each in json.loads(done.stdout)["checks"]}


def complaints(**options):
    return "\n".join(each.detail for each in examine(**options) if each.state == "failed")


def start_no_server(monkeypatch):
    """They take seconds, and have tests of their own."""
    monkeypatch.setattr(doctor, "_server", lambda lab: "")
    monkeypatch.setattr(doctor, "try_server_entry", lambda: "")


@pytest.fixture
def clone(course, monkeypatch):
    """A course with no shipped one behind it to stand in for what it lacks."""
    monkeypatch.setattr(course_module, "PACKAGE", course / "verifier_lab")
    monkeypatch.chdir(course)
    return course


@pytest.mark.parametrize("harm", ["removed", "damaged"])
@pytest.mark.parametrize("part", ["data/", "traces/", "the rest"])
def test_each_course_file_is_named_when_it_is(harm, part, clone, monkeypatch):
    start_no_server(monkeypatch)
    monkeypatch.setattr(doctor, "_labs", lambda: "")
    assert complaints() == ""
    names = [path.relative_to(clone).as_posix() for path in sorted(clone.rglob("*")) if path.is_file()]
    names = [name for name in names if (re.match("data/|traces/|", name)[0] or "the rest") == part]
    tried, missed = 0, {}
    for name in (name for name in names if not NOT_READ.fullmatch(name) and "__pycache__" not in name):
        whole, tried = (path := clone / name).read_bytes(), tried + 1
        path.unlink() if harm == "removed" else path.write_bytes(b"{[ (")
        said, needs_restoring = complaints(), (name, harm) != ("lesson/lesson.yaml", "damaged")
        if path.stem not in said or ("checkout-index" in said) != needs_restoring or "check itself" in said:
            missed[name] = said
        path.write_bytes(whole)
    assert tried > 10
    assert missed == {}


def test_every_broken_part_is_named_at_once_with_a_next_step(cli, course):
    (course / "server.py").write_text("import nothing_of_this_name")
    damaged = ".claude/agents/tissue-verifier.md", "labs/backfill/agents/worker.md", "data/cases.json"
    removed = (
        "traces/v2_fold.jsonl",
        "traces/v2_blank.jsonl",
        "data/previews/tear.jpg",
        "labs/all_tests_pass/cases.jsonl",
    )
    for name in damaged:
        (course / name).write_text("damaged")
    for name in removed:
        (course / name).unlink()
    done = cli("doctor", "--json", cwd=course)
    failed = [detail for state, detail in findings(done).values() if state == "failed"]
    assert done.returncode == 1
    for name in ("nothing_of_this_name", *damaged, *removed):
        assert name.rpartition("/")[2] in " ".join(failed)
    parts = "Course files", "Agent definitions", "MCP server", "Labs"
    assert all("verifier-lab init ." in findings(done)[part][1].splitlines()[-1] for part in parts)


@pytest.fixture
def check(course, tmp_path, monkeypatch):
    """One row of the setup check, on a course and a home of the test's own."""
    start_no_server(monkeypatch)
    monkeypatch.setenv("VERIFIER_LAB_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(course)
    return lambda name: next(each for each in examine() if each.name == name)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_check_that_does_not_load_is_named_with_its_line(check, course):
    (mine := course / "checks/mine.py").write_text("def mine(report, evidence):\n    return (\n")
    assert (check("Checks").state, check("Checks").detail[:28]) == ("failed", "mine.py, line 2: SyntaxError")
    mine.write_text("def mine(report, evidence):\n    return True\n")
    assert check("Checks").detail == "Your own checks load: mine.py."


@pytest.mark.skipif(bool(why_it_cannot_confine()), reason="this system cannot confine")
def test_a_check_is_loaded_confined(check, course):
    (course / "checks/mine.py").write_text(f"open({str(course / 'left')!r}, 'w')")
    assert DENIAL.search(check("Checks").detail)
    assert not (course / "left").exists()


@pytest.mark.skipif(bool(why_it_cannot_confine()), reason="this system cannot confine")
@pytest.mark.parametrize(
    ("removed", "named"), [("server.py", "server.py"), (".claude", "coder"), (".mcp.json", "tool"), ("versions", "v2")]
)
def test_a_shipped_lab_that_cannot_run_fails(removed, named, check, course):
    path = course / "labs/all_tests_pass" / removed
    shutil.rmtree(path) if path.is_dir() else path.unlink()
    found = check("Labs")
    assert (found.state, found.detail.startswith("In labs/all_tests_pass: ")) == ("failed", True)
    assert named in found.detail


def test_a_lab_that_asks_for_more_than_its_own_copy_is_not_started(check, course, tmp_path):
    lab = course / "labs/all_tests_pass"
    (lab / "lab.toml").write_text(f"write = [{json.dumps(str(tmp_path))}]\n{(lab / 'lab.toml').read_text()}")
    for name in ("server.py", "scripts.py", "judge.py"):
        (lab / name).write_text(f"open({str(tmp_path / 'started')!r}, 'w')")
    assert "not tried in all_tests_pass: run `doctor --lab all_tests_pass`" in check("Labs").detail
    assert not (tmp_path / "started").exists()


def test_the_class_is_tried_and_nothing_is_made_or_changed(check, course, tmp_path):
    before, folder = contents(course), tmp_path / "home/classroom"
    assert {each.state for each in examine() if each.name != "Claude Code"} <= {"ok", "warning"}
    assert (contents(course), folder.parent.exists()) == (before, False)
    with closing(Classroom(folder)):
        assert check("Class").detail == "The saved class opens."
    (file := folder / "class.db").unlink()
    sqlite3.connect(file).close()  # opening this as a class would make its tables
    assert (check("Class").state, contents(folder)) == ("ok", {file: b""})
    file.write_text("not a database" * 100)
    assert (check("Class").state, check("Class").detail.startswith(f"{file} ")) == ("failed", True)
    assert contents(folder) == {file: b"not a database" * 100}


def test_a_slip_that_stops_the_lesson_gets_its_line_and_no_advice_to_restore(check, course):
    (course / "lesson/lesson.yaml").write_text("- title: Mine\n  text: Ask: why?\n")
    found = check("Lesson")
    assert (found.state, found.detail.startswith("lesson/lesson.yaml, line 2")) == ("failed", True)
    assert "verifier-lab init" not in complaints()


def test_the_advice_in_a_clone_brings_back_what_is_missing_and_keeps_every_edit(check, clone):
    subprocess.run("git init -q && git add -A", shell=True, check=True)
    (lesson := clone / "lesson/lesson.yaml").write_text(mine := "- title: My own question\n")
    (clone / "traces/v2_fold.jsonl").unlink()
    subprocess.run(check("Course files").detail.split("`")[-2].split(), check=False)
    assert (check("Course files").state, lesson.read_text()) == ("ok", mine)


def test_the_lesson_works_without_a_preview(clone):
    shutil.rmtree(clone / "data/previews")
    assert build_lesson()[0].chapters


@pytest.mark.parametrize(
    ("old", "new", "slip"),
    [
        ("cover: tissue-verifier", "cover: verifier", "`cover` hides nothing. Its run has no verifier"),
        ("title: A fainter fold", "title: Fold #2", "the text ends at `#`"),
        ("title: A fainter fold", 'title: "Fold #2"', None),
        ("cover: tissue-verifier", "cover: tissue-verifier  # for now", None),
    ],
)
def test_a_slip_in_the_lesson_is_a_warning(old, new, slip, course, monkeypatch):
    start_no_server(monkeypatch)
    (lesson := course / "lesson/lesson.yaml").write_text(lesson.read_text().replace(old, new))
    found = {each.name: each for each in examine()}
    assert found["Course files"].state == "ok"
    assert slip in found["Lesson"].detail if slip else found["Lesson"].state == "ok"


@pytest.mark.parametrize("logged_in", [True, False])
def test_doctor_asks_claude_code_and_never_the_api(logged_in, cli, claude_binary):
    with ScriptedApi() as api:
        asked = []
        api.respond = lambda request: asked.append(request) or (400, "{}")
        environment = api.environment | {"VERIFIER_LAB_CLAUDE": claude_binary}
        if not logged_in:
            del environment["ANTHROPIC_API_KEY"]
        done = cli("doctor", "--json", environment=environment)
    states = {name: state for name, (state, _) in findings(done).items()}
    assert states.pop("Login") == ("ok" if logged_in else "warning")
    assert (done.returncode, set(states.values()), asked) == (0, {"ok"}, [])


@pytest.mark.parametrize("version", ["2.0.77", "2.1.150"])
def test_an_old_claude_code_is_called_too_old(version, cli, tmp_path):
    (old := tmp_path / "claude").write_text(f"#!/bin/sh\necho '{version} (Claude Code)'\n")
    old.chmod(0o755)
    state, detail = findings(cli("doctor", "--json", environment={"VERIFIER_LAB_CLAUDE": str(old)}))["Claude Code"]
    assert state == "warning"
    assert f"{version} is too old" in detail


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ('"Run"),', '"Run",', r"app.py, line \d+: SyntaxError"),
        ('page("run"', 'pgae("run"', "app.py, line 9: NameError: name 'pgae'"),
        ('page("run"', 'page("tissue_slide"', "page `tissue_slide`"),
        ('page("run"', 'page("compare"', r"app.py, line \d+: .*compare"),
        ("show(", "pages = (", "shows no pages"),
    ],
)
def test_a_slip_in_the_app_is_found_by_running_it(old, new, named, course):
    edit(course / "app.py", old, new)
    with pytest.raises(LabError, match=named):
        try_app()


def test_the_command_names_a_wrong_page_a_python_that_is_gone_and_a_question_with_no_choices(cli, course):
    edit(course / "app.py", 'page("traces"', 'page("trace"')
    edit(course / ".mcp.json", json.dumps(sys.executable), '"/gone/python"')
    (course / "lesson/lesson.yaml").write_text("- title: First\n- title: Mine\n  question: Who checked it?\n")
    done = cli("doctor", "--json", cwd=course)
    failed = {name: detail for name, (state, detail) in findings(done).items() if state == "failed"}
    assert (done.returncode, list(failed)) == (1, ["App", "Plain claude", "Lesson"])
    assert "page `trace`" in failed["App"]
    assert "/gone/python" in failed["Plain claude"]
    assert failed["Lesson"].startswith("lesson/lesson.yaml, line 2: this chapter's `question` needs")
    assert cli(*failed["Plain claude"].split("`")[-2].split()[1:], cwd=course).returncode == 0
    assert try_server_entry().startswith("It starts")


def test_a_link_to_a_page_that_the_app_lacks_is_named(course, monkeypatch):
    start_no_server(monkeypatch)
    edit(course / "app.py", 'page("compare", "Compare"),', "")
    found = next(each for each in examine(try_app=try_app) if each.name == "App")
    assert (found.state, set(re.findall(r"Chapter \d+ links to (\S+),", found.detail))) == ("warning", {"/compare"})


@pytest.mark.parametrize(
    ("entry", "named"),
    [
        ({"command": sys.executable, "args": ["-S", "-m", "verifier_lab", "mcp"]}, "No module named"),
        ({"command": "python", "args": ["server.py"], "env": {"PATH": "/nowhere"}}, "not found"),
        ({"command": "sh", "args": ["-c", "exec sh run.sh mcp"]}, "one is missing"),
        ({"args": []}, "does not say how"),
    ],
)
def test_a_server_entry_that_claude_could_not_use_is_named(entry, named, course):
    (course / "run.sh").unlink()
    (course / ".mcp.json").write_text(json.dumps({"mcpServers": {"tissue-analyzer": entry}}))
    with pytest.raises(LabError, match=named):
        try_server_entry()


def test_variables_are_filled_in_and_the_users_other_servers_are_left_alone(course, monkeypatch):
    monkeypatch.setenv("MY_PYTHON", sys.executable)
    ours = {"command": "${MY_PYTHON}", "args": ["${MY_SERVER:-server.py}"]}
    others = {"web": {"type": "http"}, "mine": {"command": "touch", "args": ["started"]}}
    (course / ".mcp.json").write_text(json.dumps({"mcpServers": others | {"tissue-analyzer": ours}}))
    assert (try_server_entry().startswith("It starts"), (course / "started").exists()) == (True, False)


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ("question: Who?", "two `choices`"),
        ("question: Who?\n  choices: [Me]", "two `choices`"),
        ("choices: [Me, You]", "no `question`"),
        ("question: Who?\n  choices:\n    - Me\n    - You\n    -", "no words"),
    ],
)
def test_a_question_that_cannot_be_put_to_the_vote_fails_and_the_lesson_still_opens(fields, named, check, course):
    (course / "lesson/lesson.yaml").write_text(f"- title: Mine\n  {fields}\n")
    found = check("Lesson")
    assert (found.state, named in found.detail) == ("failed", True)
    assert [chapter.title for chapter in build_lesson()[0].chapters] == ["Mine"]
