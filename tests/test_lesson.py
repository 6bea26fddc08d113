import shutil

import pytest

from verifier_lab.errors import BadInput
from verifier_lab.views.lesson import CONTENT_FILE, DEPARTURE, TABLE_DEPARTURE, build_lesson


def edit(course, old, new, encoding="utf-8", newline="\n"):
    text = (course / CONTENT_FILE).read_text()
    assert old in text
    (course / CONTENT_FILE).write_text(text.replace(old, new, 1), encoding, newline=newline)


def test_every_chapter_with_a_run_has_one_right_answer_and_tells_its_story():
    for chapter in build_lesson()[0].chapters:
        assert TABLE_DEPARTURE not in chapter.text
        if not chapter.board:
            continue
        assert [choice.right for choice in chapter.choices].count(True) == 1, chapter.title
        assert DEPARTURE not in chapter.board.remarks


def test_answers_and_figures_come_from_the_recording(course):
    shutil.copy(course / "traces/v2_fold.jsonl", course / "traces/v2_faint_fold.jsonl")
    chapter = next(each for each in build_lesson()[0].chapters if each.title == "A fainter fold")
    assert [choice.label for choice in chapter.choices if choice.right] == ["Rejects"]
    assert "probability 0.70" in chapter.text
    assert DEPARTURE in chapter.board.remarks


def test_the_verifiers_calls_are_not_in_the_chapter_that_covers_them():
    cast, confirms = build_lesson()[0].chapters[:2]
    assert (cast.board.lanes[2].items, cast.board.verdict) == ([], None)
    assert [(item.kind, item.name) for item in confirms.board.lanes[2].items[:2]] == [("covered", "")] * 2


def test_an_instructors_edit_shows_however_it_was_saved(course):
    edit(course, "label: Confirms", "label: No", "utf-16", "\r\n")
    assert build_lesson()[0].chapters[1].choices[0].label == "No"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("{{ truth }}", "{{ thruth }}", "chapter 2: 'thruth' is undefined"),
        ("right_if: repeats", "right_if: repeats ==", "chapter 3"),
        ("right_if: repeats", "right_if: repets", "chapter 3: 'repets' is undefined"),
        ("run: v2_fold", "run: v3_fold", "chapter 4: .*v3_fold.jsonl does not exist"),
        ("cover: tissue", "covers: tissue", "unknown field `covers`"),
        ("opens_after: tissue-analyst", "opens_after: analyst", "no agent named analyst"),
        (
            "title: A fainter fold",
            "title: A: fainter fold",
            r"line \d+: .* Put text that holds a colon in double quotes",
        ),
    ],
)
def test_a_mistake_in_the_content_file_is_named(course, old, new, cause):
    edit(course, old, new)
    with pytest.raises(BadInput, match=cause):
        build_lesson()
