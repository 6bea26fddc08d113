import json
import re
import shutil

import pytest

from verifier_lab import doctor
from verifier_lab.agents.scripted_api import ScriptedApi
from verifier_lab.common import course as course_module
from verifier_lab.doctor import examine
from verifier_lab.views.lesson import build_lesson

# No page or command reads these. A lab's own code is run only by `doctor --lab`.
NOT_READ = re.compile(
    r"docs/[^/]*\.(md|png)|checks/README.md|data/model_card.md|stream_parse.py|labs/all_tests_pass/.*"
)


def findings(done):
    return {each["name"]: (each["state"], each["detail"]) for each in json.loads(done.stdout)["checks"]}


def complaints(**options):
    return "\n".join(each.detail for each in examine(**options) if each.state == "failed")


@pytest.fixture
def clone(course, monkeypatch):
    """A course with no shipped one behind it to stand in for what it lacks."""
    monkeypatch.setattr(course_module, "PACKAGE", course / "verifier_lab")
    monkeypatch.chdir(course)
    return course


@pytest.mark.parametrize("harm", ["removed", "damaged"])
@pytest.mark.parametrize("part", ["data/", "traces/", "the rest"])
def test_each_course_file_is_named_when_it_is(harm, part, clone, monkeypatch):
    monkeypatch.setattr(doctor, "_server", lambda lab: "")  # it takes seconds, and has a test of its own
    assert complaints() == ""
    names = [path.relative_to(clone).as_posix() for path in sorted(clone.rglob("*")) if path.is_file()]
    names = [name for name in names if (re.match("data/|traces/|", name)[0] or "the rest") == part]
    tried, missed = 0, {}
    for name in (name for name in names if not NOT_READ.fullmatch(name) and "__pycache__" not in name):
        whole, tried = (path := clone / name).read_bytes(), tried + 1
        path.unlink() if harm == "removed" else path.write_bytes(b"{[ (")
        said = complaints()
        if path.stem not in said or "git restore" not in said or "check itself" in said:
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
    assert all("verifier-lab init ." in detail.splitlines()[-1] for detail in failed)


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
    monkeypatch.setattr(doctor, "_server", lambda lab: "")
    (lesson := course / "lesson/lesson.yaml").write_text(lesson.read_text().replace(old, new))
    found = {each.name: each for each in examine()}
    assert found["Course files"].state == "ok"
    assert slip in found["Lesson"].detail if slip else "Lesson" not in found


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
