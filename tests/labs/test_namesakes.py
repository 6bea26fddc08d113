"""Two labs whose folders have one name keep their own verifiers and drafts."""

import json
import os
import shutil

import pytest

from tests.support import ROOT
from verifier_lab.course.classroom.workspace import Workspace
from verifier_lab.errors import BadInput
from verifier_lab.project.opening import load_lab, remember


def agent(name, words="Check it."):
    return f"---\nname: {name}\ndescription: Checks.\ntools: Read\n---\n{words}\n"


@pytest.fixture
def make_lab(tmp_path):
    def make(place, checker="checker"):
        (folder := tmp_path / place).mkdir(parents=True)
        (folder / "lab.toml").write_text(f'title = "Shop"\nchecker = "{checker}"\ntools = ["Read"]\n')
        return folder

    return make


def opened(folder):
    remember(lab := load_lab(folder))
    return lab


def saved_by(home, folder):
    return sorted(load_lab(folder).versions.saved(home)[0])


def as_released(home, labs, verifiers, name="shop"):
    """What the release before the folders' records left in a home."""
    (home / "verifiers" / name).mkdir(parents=True)
    (home / "labs.json").write_text(json.dumps({"format": 1, "folders": list(map(str, labs))}))
    for title, checker in verifiers.items():
        (home / f"verifiers/{name}/{title}.md").write_text(agent(checker))


def test_each_keeps_its_own_verifiers_and_drafts(make_lab, home):
    first, second, own = opened(make_lab("a/shop")), opened(make_lab("b/shop")), Workspace(home)
    own.save_verifier("mine", agent("checker", "First."), lab=first)
    own.keep_draft("half typed", first)
    assert (saved_by(home, second.folder), own.draft(second)) == ([], None)
    own.save_verifier("mine", agent("checker", "Second."), lab=second)
    texts = [load_lab(lab.folder).versions.load("mine").definition.body.strip() for lab in (first, second)]
    assert texts == ["First.", "Second."]
    shutil.rmtree(first.folder)
    assert "Second." in load_lab(second.folder).versions.load("mine").text


def test_earlier_verifiers_stay_with_the_one_lab_that_had_been_opened(make_lab, home):
    as_released(home, [old := make_lab("a/shop")], {"mine": "checker"})
    new = opened(make_lab("b/shop")).folder
    assert (saved_by(home, new), saved_by(home, old)) == ([], ["mine"])
    assert load_lab(old).versions.saved_in == "verifiers/shop"


def test_earlier_verifiers_of_two_labs_go_by_the_agents_name_or_else_to_both(make_lab, home):
    first, second = make_lab("a/shop", "reader"), make_lab("b/shop", "tester")
    as_released(home, [first, second], {"reads": "reader", "tests": "tester", "unclear": "other"})
    shutil.copytree(home / "verifiers", (visitor := home / "classroom/visitors/abc") / "verifiers")
    for each in (home, visitor):
        assert (saved_by(each, first), saved_by(each, second)) == (["reads", "unclear"], ["tests", "unclear"])
    Workspace(home).save_verifier("unclear", agent("reader", "Changed."), overwrite=True, lab=load_lab(first))
    assert "Changed." not in load_lab(second).versions.load("unclear").text
    assert len(list(home.glob("verifiers/shop/*.md"))) == 3


def test_earlier_verifiers_also_open_in_a_lab_that_no_list_names(make_lab, home, monkeypatch):
    first, second = make_lab("a/labs/shop"), make_lab("b/labs/shop")
    as_released(home, [], {"earlier": "checker"})
    for path in (second / "lab.toml", home / "verifiers/shop/earlier.md"):
        os.utime(path, (1_000_000, 1_000_000))
    monkeypatch.chdir(first.parent.parent)
    Workspace(home).save_verifier("later", agent("checker"), lab=opened("shop"))
    monkeypatch.chdir(second.parent.parent)
    assert (saved_by(home, first), saved_by(home, "shop")) == (["earlier", "later"], ["earlier"])
    assert saved_by(home, make_lab("c/labs/shop")) == []


def test_a_lab_does_not_take_the_verifiers_of_a_shipped_namesake(make_lab, home):
    as_released(home, [], {"mine": "checker"}, "all_tests_pass")
    assert saved_by(home, opened(make_lab("all_tests_pass")).folder) == []
    assert load_lab(ROOT / "labs/all_tests_pass").versions.saved_in == "verifiers/all_tests_pass"


def test_verifiers_follow_a_lab_that_is_moved(make_lab, home, tmp_path):
    first, second = opened(make_lab("a/shop")), opened(make_lab("b/shop"))
    Workspace(home).save_verifier("mine", agent("checker"), lab=second)
    (tmp_path / "b").rename(tmp_path / "c")
    assert (saved_by(home, opened(tmp_path / "c/shop").folder), saved_by(home, first.folder)) == (["mine"], [])


def test_a_mistyped_path_does_not_open_another_lab_of_that_name():
    assert load_lab("labs/all_tests_pass").folder == load_lab("all_tests_pass").folder
    with pytest.raises(BadInput, match="There is no lab at"):
        load_lab("elsewhere/all_tests_pass")
