import shutil

import pytest

from tests.support import ROOT, parse_verifier
from verifier_lab.errors import BadInput
from verifier_lab.labs.finding import course_lab
from verifier_lab.labs.keeping import NameTaken, install_verifier, review_verifier, save_verifier
from verifier_lab.tissue.names import INSTALLED
from verifier_lab.tissue.verifiers import load_verifier

V2 = (ROOT / course_lab().versions.shipped_files["v2"]).read_text()


def test_the_installed_verifier_is_read_afresh(course):
    install_verifier(course_lab().versions, load_verifier("v1"))
    assert course_lab().versions.installed().name == "v1"
    shutil.copy(course / course_lab().versions.shipped_files["v2"], course / INSTALLED)
    assert course_lab().versions.installed().name == "v2"


@pytest.mark.parametrize("edited", [V2.encode() + b"Be kind.\r\n", b"half-written"])
def test_installing_keeps_an_edited_file_byte_for_byte(course, edited):
    (course / INSTALLED).write_bytes(edited)
    assert install_verifier(course_lab().versions, load_verifier("v2")).read_bytes() == edited
    assert install_verifier(course_lab().versions, load_verifier("v1")) is None
    assert (course / INSTALLED).read_bytes() == (course / course_lab().versions.shipped_files["v1"]).read_bytes()


def test_an_installed_verifier_has_no_hooks_and_the_name_that_the_request_uses(course):
    install_verifier(
        course_lab().versions,
        parse_verifier("mine", V2.replace("name: tissue-verifier", "name: mine\nhooks: x"), "mine.md"),
    )
    installed = course_lab().versions.installed().definition
    assert (installed.name, installed.dropped_keys) == ("tissue-verifier", ())


def test_only_a_verifier_with_the_analysts_tools_is_warned_of_them():
    assert (
        "analyst's own tools"
        in review_verifier(course_lab().versions, load_verifier("v1").definition, course_lab().worker())[0].text
    )
    assert review_verifier(course_lab().versions, load_verifier("v2").definition, course_lab().worker()) == []


def test_saving_never_overwrites_unasked(tmp_path):
    save_verifier(course_lab().versions, tmp_path, "Mine", V2)
    with pytest.raises(NameTaken):
        save_verifier(course_lab().versions, tmp_path, "mine", V2 + "More.")
    assert course_lab().versions.read(tmp_path / "Mine.md").text == V2
    assert save_verifier(course_lab().versions, tmp_path, "mine", V2 + "More.", overwrite=True).text.endswith("More.")
    assert [path.name for path in tmp_path.iterdir()] == ["Mine.md"]


@pytest.mark.parametrize("name", ["", "../up", "a/b", "V2", "vote", "nul", "x" * 41, ".hidden"])
def test_a_name_that_is_a_path_or_means_something_else_is_refused(name, tmp_path):
    with pytest.raises(BadInput):
        save_verifier(course_lab().versions, tmp_path / "verifiers", name, V2)
    assert list(tmp_path.iterdir()) == []


def test_a_damaged_or_later_file_is_named_and_skipped(tmp_path):
    save_verifier(course_lab().versions, tmp_path, "good", V2)
    (tmp_path / "cut.md").write_text(V2[:30])
    (tmp_path / "later.md").write_text((tmp_path / "good.md").read_text().replace("format: 1", "format: 2"))
    whole, damaged = course_lab().versions.read_all({path.stem: path for path in sorted(tmp_path.iterdir())})
    assert list(whole) == ["good"]
    assert [sentence.split()[0] for sentence in damaged] == ["cut.md", "later.md"]
