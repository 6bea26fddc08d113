"""Which course is opened. A broken one is named, and the shipped one never takes its place."""

import shutil

import pytest
from playwright.sync_api import expect

from tests.browsing import App, button
from tests.stored_courses import FORMATS, make_older
from tests.support import ROOT
from verifier_lab import doctor
from verifier_lab.common.course import course_file, course_folder, home_folder
from verifier_lab.ui.app_trial import try_app

LATER_FILES = (
    *("lab.toml", "docs/rubric.toml", "docs/verifier_versions/v1_with_rule.md", "labs/backfill/agents/worker.md"),
    *("traces/measured/table.json", "traces/model_v1_fold.jsonl"),
)


@pytest.fixture
def enter(monkeypatch):
    """Start in a folder, with no variable that names the course."""

    def start_in(folder):
        monkeypatch.delenv("VERIFIER_LAB_COURSE", raising=False)
        monkeypatch.delenv("VERIFIER_LAB_HOME", raising=False)
        monkeypatch.chdir(folder)

    return start_in


@pytest.fixture
def complaints(monkeypatch):
    monkeypatch.setattr(doctor, "_server", lambda lab: "")  # these take seconds, and have tests of their own
    monkeypatch.setattr(doctor, "_labs", lambda: "")
    monkeypatch.setattr(doctor, "try_server_entry", lambda: "", raising=False)
    return lambda: "\n".join(each.detail for each in doctor.examine() if each.state == "failed")


@pytest.mark.parametrize("release", [1, 2, 3])
@pytest.mark.parametrize("lost", ["server.py", "docs", "app.py server.py docs lesson", "docs lesson data traces"])
def test_a_course_that_has_lost_parts_keeps_its_lesson_and_votes(lost, release, course, enter):
    make_older(course, release)
    for name in lost.split():
        (course / name).rename(course / f"old_{name}")
    enter(course)
    assert (course_folder(), home_folder()) == (course, course)


def test_a_folder_inside_a_course_means_that_course(course, enter):
    enter(course / "lesson")
    assert course_folder() == course


def test_a_project_is_no_course_even_with_some_of_its_files(course, tmp_path, enter):
    (project := tmp_path / "project").mkdir()
    (project / "app.py").write_text("import streamlit\nfrom verifier_lab.trace import read_trace\n")
    for name in ("lab.toml", "server.py", ".mcp.json"):
        shutil.copy(course / name, project)
    for name in ("data", "checks", ".claude"):
        shutil.copytree(course / name, project / name)
    enter(project)
    assert course_folder() == ROOT


@pytest.mark.parametrize("release", [2, 3])
def test_a_lost_file_is_named_and_the_shipped_one_does_not_stand_in(release, course, complaints):
    make_older(course, release)
    assert complaints() == ""
    always = "data/model.json", "data/ground_truth.json", ".streamlit/config.toml", "labs/all_tests_pass/lab.toml"
    for name in (*always, *LATER_FILES, *(["instructor/marking-guide.md"] if release == 3 else [])):
        away = (course / name).rename(course / "away")
        assert (course_file(name), name.rpartition("/")[2] in complaints()) == (course / name, True)
        away.rename(course / name)


def test_the_lesson_is_not_blamed_for_a_lost_lab_file(course, complaints):
    (course / "lab.toml").unlink()
    said = complaints()
    assert ("lab.toml does not exist" in said, "chapter" in said) == (True, False)


def test_the_first_releases_folder_is_lent_only_what_it_never_had(course, complaints):
    make_older(course, 1)
    (course / "labs/mine").mkdir(parents=True)
    assert (complaints(), [course_file(name) for name in LATER_FILES]) == ("", [ROOT / name for name in LATER_FILES])
    shutil.copy(ROOT / "docs/rubric.toml", course / "docs")
    assert (complaints(), course_file("docs/rubric.toml")) == ("", course / "docs/rubric.toml")
    (course / "data/model.json").unlink()
    assert "data/model.json" in complaints()


def test_with_no_app_the_start_names_it_and_init_brings_it_back(course, cli):
    (course / "app.py").unlink()
    done = cli("--no-browser", cwd=course)
    assert (done.returncode, "is broken: it has no app.py" in done.stderr) == (1, True)
    assert (cli("init", ".", cwd=course).returncode, (course / "app.py").exists()) == (0, True)


def test_a_broken_course_opens_with_its_own_lesson_and_theme_and_says_what_is_wrong(course, browser, tmp_path):
    (course / "server.py").rename(course / "server_old.py")
    (course / "lesson/lesson.yaml").write_text("- title: My own chapter\n")
    (course / ".streamlit/config.toml").write_text('[theme.light]\nbackgroundColor = "#ffeedd"\n')
    (course / "app.py").write_text((course / "app.py").read_text().replace('page("compare"', 'page("compar"'))
    with App(tmp_path, environment={"VERIFIER_LAB_COURSE": str(course)}) as app:
        page = browser.open(app.url)
        expect(page.get_by_role("heading", name="My own chapter")).to_be_visible()
        expect(page.get_by_test_id("stToast")).to_contain_text("it has no server.py")
        expect(page.get_by_test_id("stApp")).to_have_css("background-color", "rgb(255, 238, 221)")
        page.goto(f"{app.url}/compar")
        expect(page.get_by_text("has no such page")).to_be_visible()
        page.goto(f"{app.url}/setup")
        expect(page.get_by_text("App: app.py lists the page compar")).to_be_visible(timeout=90_000)
        assert "it has no server.py" in app.log.read_text()


def test_a_stored_app_that_names_moved_pages_opens_whole_and_is_not_changed(course, browser, tmp_path):
    make_older(course, 3)
    (course / "app.py").write_text(mine := (FORMATS / "1/app.py").read_text().replace('"Run"', '"Try it"'))
    assert sorted(try_app()) == ["/", "/compare", "/run", "/setup", "/traces", "/workbench"]
    with App(tmp_path, "--lab", "all_tests_pass", environment={"VERIFIER_LAB_COURSE": str(course)}) as app:
        page = browser.open(app.url)
        expect(page.get_by_text("Will v1 agree?")).to_be_visible()
        page.get_by_role("link", name="Try it").click()
        expect(button(page, "Allow this lab")).to_be_visible()
        page.goto(f"{app.url}/backfill")
        expect(page.get_by_text("Where should the check live?")).to_be_visible()
    assert (course / "app.py").read_text() == mine
