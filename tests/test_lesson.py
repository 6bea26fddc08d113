import json
import re
import shutil

import pytest

from tests.lesson_counts import counts
from tests.stored_courses import FORMATS, make_older
from tests.support import ROOT
from verifier_lab.errors import BadInput
from verifier_lab.project.opening import load_lab
from verifier_lab.views.lesson import (
    CONTENT_FILE,
    DEPARTURE,
    TABLE_DEPARTURE,
    build_lesson,
    course_lesson,
    course_warnings,
)
from verifier_lab.views.table_figures import COUNTS


def edit(course, old, new, encoding="utf-8", newline="\n"):
    text = (course / CONTENT_FILE).read_text()
    assert old in text
    (course / CONTENT_FILE).write_text(text.replace(old, new, 1), encoding, newline=newline)


def chapter_that_says(idea):
    [chapter] = [each for each in build_lesson()[0].chapters if idea in each.takeaway]
    return chapter


def assert_tells_its_story(lesson):
    for chapter in lesson.chapters:
        assert TABLE_DEPARTURE not in chapter.text
        assert not chapter.board or DEPARTURE not in chapter.board.remarks
        if chapter.board or chapter.choices:
            assert [choice.right for choice in chapter.choices].count(True) == 1, chapter.title


@pytest.mark.parametrize("lab", [None, "labs/all_tests_pass"])
def test_every_question_has_one_right_answer_and_choices_that_answer_it(lab):
    lesson = build_lesson(lab and load_lab(ROOT / lab))[0]
    assert_tells_its_story(lesson)
    yes_or_no = [each for each in lesson.chapters if re.search(r"(^|\. )(Will|Is|Does|Can) [^.]*\?$", each.question)]
    assert len(yes_or_no) >= 3
    for chapter in yes_or_no:
        assert [choice.label.split(",")[0] for choice in chapter.choices] == ["Yes", "No"], chapter.title


@pytest.mark.parametrize(
    ("idea", "answer", "revealed"),
    [
        ("Independent is not the same as different.", "The very same", []),
        ("A re-check works when it starts from the goal.", "Yes, it finds them", []),
        ("Voting reduces variance, and does nothing about bias.", "On clean slides", ["2%", "100%"]),
        ("It is a self-check with a new bill.", "All", ["40 of 40", "1,537"]),
        ("Only new evidence widens a model card.", "All", ["38 of 38"]),
        ("A narrower agent can be a stronger check.", "In the tool", ["4 of 15", "5 of 10"]),
    ],
)
def test_each_idea_is_said_after_a_bet_on_it(idea, answer, revealed):
    chapter = chapter_that_says(idea)
    assert [choice.label for choice in chapter.choices if choice.right] == [answer]
    last_row = chapter.table[-1] if chapter.table else []
    assert [cell.removeprefix("?? ") for cell in last_row if cell.startswith("??")] == revealed
    assert idea not in chapter.title + chapter.text + chapter.question


def test_three_rows_show_that_a_rule_in_a_prompt_ties_with_scripts_and_fails_with_the_model():
    assert [row[2:] for row in chapter_that_says("A narrower agent").table[1:]] == [
        ["90 of 129", "15 of 15", "0 of 10"],
        ["36 of 129", "?? 15 of 15", "?? 0 of 10"],
        ["36 of 129", "?? 4 of 15", "?? 5 of 10"],
    ]


def test_the_stored_counts_are_what_the_runs_give():
    """If this fails after a change to the tissue lab, run `python -m tests.lesson_counts`."""
    assert json.loads(COUNTS.read_text()) == counts()


def test_a_tables_answer_follows_its_figures(course):
    path = course / "traces/measured/table.json"
    table = json.loads(path.read_text())
    next(row for row in table["totals"] if row["checker"] == "v1_with_rule").update(wrong_recorded=1, missed="1 of 15")
    path.write_text(json.dumps(table))
    chapter = chapter_that_says("A narrower agent")
    assert [choice.label for choice in chapter.choices if choice.right] == ["In the prompt"]
    assert (chapter.table[2][3], TABLE_DEPARTURE in chapter.text) == ("?? 1 of 15", True)


@pytest.mark.parametrize(("release", "chapters"), [(1, 10), (3, 13)])
def test_the_lesson_of_a_stored_course_opens_whole(release, chapters, course):
    make_older(course, release)
    shutil.copy(FORMATS / f"courses/{release}_lesson.yaml", course / CONTENT_FILE)
    lesson = build_lesson()[0]
    assert_tells_its_story(lesson)
    assert (len(lesson.chapters), course_warnings()) == (chapters, [])
    assert not any(chapter.short_route for chapter in lesson.chapters)


def test_answers_and_figures_come_from_the_recording(course):
    shutil.copy(course / "traces/v2_fold.jsonl", course / "traces/v2_faint_fold.jsonl")
    chapter = next(each for each in build_lesson()[0].chapters if each.title == "A fainter fold")
    assert [choice.label for choice in chapter.choices if choice.right] == ["Yes, it catches it"]
    assert "probability 0.70" in chapter.text
    assert DEPARTURE in chapter.board.remarks


def test_the_verifiers_calls_are_not_in_the_chapter_that_covers_them():
    cast, confirms = build_lesson()[0].chapters[:2]
    assert (cast.board.lanes[2].items, cast.board.verdict) == ([], None)
    assert [(item.kind, item.name) for item in confirms.board.lanes[2].items[:2]] == [("covered", "")] * 2


def test_an_instructors_edit_shows_however_it_was_saved(course):
    edit(course, "label: Yes, it confirms", "label: No", "utf-16", "\r\n")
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
        ("label: Yes, all of it", "Yes: all of it", "unknown field `Yes`. Use one of: label, .* double quotes"),
        ("takeaway: Before you", 'takeaway: "Before', "put all of it in single quotes"),
        ("takeaway: Before you", "takeaway: 'Before", "Close the quotes"),
        ("short_route: true", "short_route: yes", "'yes' is undefined. Write `true`, `false`"),
        (
            "footnote: Scripts played, with",
            "plot: 1 == 1\n  footnote: With",
            "a plot needs a `table` with a percentage",
        ),
        ("page: /compare", "page: //elsewhere.invalid", "must be a page of the app. Write it like"),
    ],
)
def test_a_mistake_in_the_content_file_is_named_with_its_line_and_its_mend(course, old, new, cause):
    edit(course, old, new)
    with pytest.raises(BadInput, match=f"^{CONTENT_FILE}, line {line_with(course, new.splitlines()[0])}[,:] .*{cause}"):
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
