"""The levels as a file that an instructor edits, and what of the course reaches a student's page."""

import base64
import gzip
import io
import re
import zipfile

import pytest

from tests.support import ROOT
from tests.workbench.plays import SOLUTIONS
from verifier_lab.course.workbench.levels import read_levels
from verifier_lab.errors import BadInput

SHIPPED = (ROOT / "lesson/levels.yaml").read_text(encoding="utf-8")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_the_file_is_read_as_windows_saves_it(course, encoding):
    (course / "lesson/levels.yaml").write_text(SHIPPED.replace("the pixels", "the píxels"), encoding, newline="\r\n")
    assert read_levels().levels[4].title == "Look at the píxels"


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("title: Look at the pixels", "title: Look: pixels", r"line \d+: mapping values.*colon in quotes"),
        ("    learned: A check reads", "    learnt: A check reads", r"unknown field `learnt`.*levels\[0\]"),
        ("kind: gate", "kind: gates", r"'gates'.*levels\[5\].steps\[0\].kind"),
        ("slide: normal", "slide: healthy", "`slide` has healthy, which is none of fold_artifact"),
        ("checks: [label_matches_file]", "checks: [label]", "`checks` has label"),
        ("id: find_blots", "id: dark_band", "2 steps have the id dark_band"),
        ("slide: normal", "slide: fold_artifact", "2 reports to hand in are on the slide fold_artifact"),
        ("step: 0.005", "step: 0.0000001", "1 to 100 steps"),
        ("format: 1", "format: 2", "newer Verifier Lab"),
        (SHIPPED, "", "Expected `object`"),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_is_named_with_its_place(course, old, new, said):
    (course / "lesson/levels.yaml").write_text(SHIPPED.replace(old, new), "utf-8")
    with pytest.raises(BadInput, match=f"^lesson/levels.yaml.*{said}"):
        read_levels()


def test_a_course_from_before_the_levels_gets_the_shipped_ones_but_a_lost_file_is_named(course):
    (course / "lesson/levels.yaml").unlink()
    with pytest.raises(BadInput, match="does not exist"):
        read_levels()
    (course / "docs/workbench.md").unlink()
    assert len(read_levels().levels) == 7


def all_text_in(page):
    """With what the page holds compressed."""
    [packed] = re.findall(rb'id="site-packages.zip">([^<]*)', page)
    with zipfile.ZipFile(io.BytesIO(gzip.decompress(base64.b64decode(packed)))) as archive:
        return page + b"".join(archive.read(name) for name in archive.namelist() if name.startswith("verifier_lab"))


def test_an_export_has_the_instructors_levels_and_no_solution_or_other_file_of_theirs(course, cli, prepared):
    (course / "lesson/levels.yaml").write_text(SHIPPED.replace("Look at the pixels", "</script> & stains"), "utf-8")
    for name in ("checks/mine.py", "instructor/earlier/best.py", "data/notes.json", ".claude/agents/other.md"):
        (course / name).parent.mkdir(exist_ok=True)
        (course / name).write_text("# made-up-private-note")
    done = cli("export", "--workbench", "-o", "site/levels.html", cwd=course)
    assert done.returncode == 0, done.stderr
    page = (course / "site/levels.html").read_bytes()
    assert len(page) < 30_000_000
    assert b"\\u003c/script> & stains" in page
    held = all_text_in(page)
    assert (b"made-up-private-note" in held, b"def no_dark_band" in held, str(course).encode() in held) == (False,) * 3

    held += b"".join(path.read_bytes() for path in course.rglob("*") if path.is_file() and path.suffix != ".html")
    graded = {
        "five_checks": "needs a transplant",
        "five_again": "The file was lost",
        "allow_tears": "return report.has_caveat",
        "find_blots": "np.max(square)",
        "not_done": "min(times) <= began",
    }
    assert [step for step, words in graded.items() if words not in SOLUTIONS[step] or words.encode() in held] == []
