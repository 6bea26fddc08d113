import re
import shutil

import pytest

from verifier_lab.errors import BadInput
from verifier_lab.views.lesson import (
    CONTENT_FILE,
    DEPARTURE,
    TABLE_DEPARTURE,
    build_lesson,
    course_lesson,
    course_warnings,
)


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


def line_with(course, words):
    lines = (course / CONTENT_FILE).read_text().splitlines()
    return next(number for number, line in enumerate(lines, start=1) if words in line)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("{{ truth }}", "{{ thruth }}", "chapter 2: 'thruth' is undefined. .* figures of this chapter are: .*truth"),
        ("right_if: repeats", "right_if: repeats ==", "chapter 3: .* a condition such as"),
        ("right_if: repeats", "right_if: repets", "chapter 3: 'repets' is undefined. .*repeats"),
        ("run: v2_fold", "run: v3_fold", "chapter 4: .*v3_fold.jsonl does not exist. `run` must name"),
        ("cover: tissue", "covers: tissue", "unknown field `covers`. Write `cover`"),
        ("opens_after: tissue-analyst", "opens_after: analyst", "no agent named analyst. Name one of: main, tissue-"),
        ("evidence: hook", "evidence: hoook", "no call of hoook .* Name one of: .*reprocess"),
        ("title: A fainter fold", "title: A: fainter fold", "Put text that holds a colon in double quotes"),
        ("title: A fainter fold", 'title: "Faint" folds', "put all of it in single quotes"),
        ("title: A fainter fold", "title: `v2` again", "put all of it in single quotes"),
        ("title: A fainter fold", "title: [Faint]", "`title` must be text. Put all of it in double quotes"),
        ("title: A fainter fold", "title: Faint\x07", "control character. Type the line again"),
        ("- title: A fainter fold", "- takeaway: Faint", "`title` is missing. Add it"),
        ("  run: v2_faint_fold", "\trun: v2_faint_fold", "Indent with spaces"),
        ("  run: v2_faint_fold", " run: v2_faint_fold #!", "Indent the line like its neighbours"),
        ("  run: v2_faint_fold", "  run v2_faint_fold", "Write `name: text`"),
        ("label: All of it", "Yes: all of it", "unknown field `Yes`. Use one of: label, .* double quotes"),
        ("takeaway: Before you", 'takeaway: "Before', "put all of it in single quotes"),
        ("takeaway: Before you", "takeaway: 'Before", "Close the quotes"),
        ("page: /compare", "page: //elsewhere.invalid", "must be a page of the app. Write it like"),
    ],
)
def test_a_mistake_in_the_content_file_is_named_with_its_line_and_its_mend(course, old, new, cause):
    edit(course, old, new)
    with pytest.raises(BadInput, match=f"^{CONTENT_FILE}, line {line_with(course, new)}[,:] .*{cause}"):
        course_lesson()


def test_choices_can_be_bare_words(course):
    (course / CONTENT_FILE).write_text(
        "- title: A\n  question: Well?\n  choices:\n  - Yes\n  - No\n  - label: 1.0\n    right_if: true\n"
        "- title: B\n  question: And?\n  choices: [On, Off]\n"
    )
    assert [[(each.label, each.right) for each in chapter.choices] for chapter in course_lesson().chapters] == [
        [("Yes", False), ("No", False), ("1.0", True)],
        [("On", False), ("Off", False)],
    ]
    assert course_warnings() == []


def test_an_export_names_every_line_on_which_text_is_dropped(course, cli):
    (course / CONTENT_FILE).write_text(
        "- title: Slide #2\n  text: one\n  text: two\n  question: #1 or not?\n  choices:\n  - Tube #3\n"
        '  - "Tube #4"  # a comment\n'
    )
    done = cli("export", "--lesson", "-o", "lesson.html", cwd=course)
    assert re.findall(r"lesson.yaml, line (\d)", done.stdout) == ["1", "3", "4", "6", "1"]  # last, its question
    assert "the text ends at `#`. Put it in double quotes." in done.stdout
    assert "as its author wrote it" not in done.stdout
