"""What the server itself refuses a visitor, whatever a page may offer."""

import io

import pytest
from PIL import Image

from tests.support import fold_scenario
from verifier_lab.agents.claude_code import ClaudeCode
from verifier_lab.agents.player import Scripts
from verifier_lab.course.classroom import room as classroom
from verifier_lab.course.classroom.room import Classroom, new_visitor_id
from verifier_lab.course.classroom.workspace import Limits, Workspace
from verifier_lab.errors import BadInput, LabError
from verifier_lab.models import Cast, Scripted
from verifier_lab.models.choice import PlayerChoice
from verifier_lab.project.opening import load_lab
from verifier_lab.scoring import ScoreJob
from verifier_lab.tissue.scenario import load_slide, verification
from verifier_lab.tissue.verifiers import load_verifier
from verifier_lab.ui.pages.tissue_slide import keep_slide

INSTALLED = ".claude/agents/tissue-verifier.md"


@pytest.fixture
def visitor(tmp_path):
    return Workspace(tmp_path / "visitor", Limits(runs=2, verifiers=2, slides=2, upload_bytes=50_000, pixels=10**6))


def png(shade, side=64):
    Image.new("L", (side, side), shade).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def test_a_visitor_can_neither_start_claude_code_nor_install(visitor, course, monkeypatch):
    monkeypatch.setenv("VERIFIER_LAB_CLAUDE", "true")
    before = (course / INSTALLED).read_bytes()
    with pytest.raises(LabError, match="off in a classroom"):
        visitor.player(PlayerChoice(who="claude"))
    with pytest.raises(LabError, match="off in a classroom"):
        visitor.start(fold_scenario(), ClaudeCode("true"))
    with pytest.raises(LabError, match="Models are off"):
        visitor.start(fold_scenario(), Cast(Scripted({})))
    with pytest.raises(LabError, match="Models are off"):
        visitor.choose_player(PlayerChoice(who="model"))
    with pytest.raises(LabError, match="Only the host"):
        visitor.install(load_verifier("v2"))
    assert (course / INSTALLED).read_bytes() == before


def test_a_run_is_found_only_by_its_owner_and_a_second_click_is_the_same_run(visitor, tmp_path):
    host = Workspace(tmp_path / "host")
    run = host.start(fold_scenario(), Scripts(pause_s=1))
    assert host.start(fold_scenario(), Scripts(pause_s=1)) is run
    assert (host.find_run(run.id), visitor.find_run(run.id)) == (run, None)
    run.stop()
    run.wait(30)
    (visitor.folder / "runs").mkdir(parents=True)
    assert (host.find_run(run.id), visitor.find_run(f"../../host/runs/{run.id}")) == (run.path, None)


def test_a_run_beyond_the_limit_is_refused_until_the_visitor_removes_one(visitor):
    def run():
        started = visitor.start(fold_scenario(), Scripts())
        assert started.wait(30)
        return started.id

    first, second = run(), run()
    with pytest.raises(LabError, match="can keep 2 runs, so this one was not started"):
        run()
    visitor.remove_run("..")
    assert [each.id for each in visitor.saved_runs()] == [second, first]
    visitor.remove_run(second)
    third = run()
    assert [each.id for each in visitor.saved_runs()] == [third, first]


def test_removing_a_slide_removes_every_copy_and_keeps_the_runs(tmp_path):
    own, private, other = Workspace(tmp_path / "own"), png(1), png(2)

    def run(name, pause_s=0):
        return own.start(verification(load_slide(own.uploads()[name]), load_verifier("v2")), Scripts(pause_s=pause_s))

    names = keep_slide(own, "patient.png", private), keep_slide(own, "patient.png", other)
    assert all(run(name).wait(30) for name in names)
    going = run(names[0], pause_s=1)
    own.remove_upload(names[0])
    assert going.wait(30)
    left = [path.read_bytes() for path in own.folder.rglob("*") if path.is_file()]
    assert (left.count(private), left.count(other)) == (0, 2)
    assert [each.opening is not None for each in own.saved_runs()] == [True] * 3


def test_uploads_and_verifiers_have_limits(visitor):
    assert [keep_slide(visitor, "../../a.png", png(shade)) for shade in (1, 1, 2)] == ["a.png", "a.png", "a_2.png"]
    with pytest.raises(LabError, match="can keep 2 slides"):
        keep_slide(visitor, "b.png", png(3))
    visitor.remove_upload("a.png")
    assert (keep_slide(visitor, "b.png", png(3)), list(visitor.uploads())) == ("b.png", ["a_2.png", "b.png"])
    with pytest.raises(BadInput, match="limited to 50 kB"):
        keep_slide(visitor, "c.png", bytes(50_001))
    with pytest.raises(BadInput, match="1 million pixels"):
        keep_slide(visitor, "c.png", png(1, side=1001))
    text = load_verifier("v2").text
    for name in ("a", "b", "a"):
        visitor.save_verifier(name, text, overwrite=True)
    with pytest.raises(LabError, match="can keep 2"):
        visitor.save_verifier("c", text)


def test_a_cookie_that_is_a_path_gets_no_folder(tmp_path):
    with pytest.raises(LabError, match="cookie"):
        Classroom(tmp_path).workspace("../host")


def test_a_full_room_takes_no_more_and_removes_nothing(tmp_path, monkeypatch):
    room, student = Classroom(tmp_path), new_visitor_id()
    room.workspace(student).keep_draft("x" * 100_000)
    monkeypatch.setattr(classroom, "MAX_BYTES", 99_999)
    room.measure()
    for more in (lambda own: own.keep_draft("y"), lambda own: own.start(fold_scenario(), Scripts())):
        with pytest.raises(LabError, match="folder is full"):
            more(room.workspace(student))
    assert room.workspace(student).draft() == "x" * 100_000


def test_a_visitor_can_neither_allow_a_lab_nor_score_their_own_verifier_in_it(visitor):
    lab = load_lab("all_tests_pass")
    with pytest.raises(LabError, match="Only the host"):
        visitor.allow(lab)
    assert not visitor.may_start(lab)
    mine = visitor.save_verifier("mine", lab.versions.load("v2").text, lab=lab)
    with pytest.raises(LabError, match="only the lab's own versions"):
        visitor.start_score(ScoreJob([mine], lab=lab))


@pytest.mark.parametrize("content", [b"{", b"\0" * 40, b"[]"])
def test_a_damaged_choice_of_player_is_no_choice(content, tmp_path):
    (tmp_path / "player.json").write_bytes(content)
    assert Workspace(tmp_path).player_choice().who == "scripted"
