"""People read misses among wrong work, and rejections among right work."""

import csv
import io

import pytest

from verifier_lab.scoring import Attempt, Series, to_csv
from verifier_lab.scoring.comparing import comparison
from verifier_lab.scoring.rows import Judgement, wilson
from verifier_lab.scoring.wording import in_a_sentence, totals_table

ENDINGS = {"m": "wrong_recorded", "s": "wrong_stopped", "r": "right_recorded", "x": "right_rejected", "?": "no_verdict"}


def series(name, letters, repeats=1):
    attempts = [
        Attempt(f"case{number}", "kind", repeat, Judgement(ENDINGS[letter], False, 1), "confirmed", "confirmed", "")
        for repeat in range(1, repeats + 1)
        for number, letter in enumerate(letters)
    ]
    return Series(name, None, tuple(attempts), "live")


def test_each_count_has_its_own_whole_and_interval():
    v1 = series("v1", "mmmmmmsssrrrrx??")
    assert (
        in_a_sentence(v1.total()) == "v1 missed 6 of 9 wrong, and rejected 1 of 5 right. It gave no verdict in 2 of 16."
    )
    assert totals_table([v1])[1][0][:2] == ["6 of 9 (35% to 88%)", "1 of 5 (4% to 62%)"]
    assert (v1.total().cases, v1.total().wrong_interval) == (14, wilson(6, 14))
    assert series("v1", "mmmmmmsssrrrrx", repeats=3).total().missed_interval == wilson(6, 9)


def test_a_row_with_few_verdicts_does_not_look_like_the_best():
    shy = series("shy", "s?????")
    assert totals_table([shy])[1][0][:2] == ["too few verdicts"] * 2
    assert "cannot be compared" in comparison(series("v1", "mmmrrr"), shy)


@pytest.mark.parametrize(
    ("first", "second", "repeats", "said"),
    [
        ("mmmx", "sssr", 1, "fixes 3 misses and 1 false rejection. That could be chance."),
        ("mmmx", "sssr", 9, "That could be chance. New misses: none seen in 3 wrong cases, which allows up to 56%."),
        ("mmmmm", "sssss", 1, "could be chance"),  # five heads or tails in a row: once in 16
        ("mmmmmm", "ssssss", 1, "fixes 6 misses. The change in misses is more than chance would give."),
        ("m" * 8 + "r" * 8, "s" * 8 + "r" * 8, 1, "rejections: none seen in 8 right cases, which allows up to 32%."),
        ("mmmmmmr", "ssssssx", 1, "more than chance would give. That in false rejections could be chance."),
        ("ms", "sm", 1, "fixes 1 miss, and adds 1 miss."),
        ("m?r", "msr", 1, "none seen in 2 cases, which allows up to 66%. It leaves out 1 case with no verdict."),
    ],
)
def test_a_comparison_says_what_is_fixed_what_breaks_and_whether_it_can_be_shown(first, second, repeats, said):
    assert said in comparison(series("v1", first, repeats), series("v2", second, repeats))


def test_csv_passes_no_control_code_to_the_terminal():
    text = to_csv(series("a\x1b[2J\x9bb", "m").rows())
    assert ("\x1b" in text, "\x9b" in text) == (False, False)
    assert next(csv.DictReader(io.StringIO(text)))["wrong_cases"] == "1"


def test_a_verifier_that_judged_no_wrong_work_has_no_figure_for_it():
    silent = series("silent", "??rr")
    assert in_a_sentence(silent.total()) == "silent gave a verdict in only 2 of 4 attempts."
    assert "cannot be compared" in comparison(series("tests", "mmrr"), silent)
