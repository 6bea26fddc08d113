"""People read misses among wrong work, and rejections among right work."""

import csv
import io

import pytest

from verifier_lab.scoring import Attempt, Series, to_csv
from verifier_lab.scoring.rows import Judgement, wilson
from verifier_lab.scoring.wording import comparison, in_a_sentence, totals_table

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
    assert in_a_sentence(v1.total()) == "v1 missed 6 of 9 wrong, and rejected 1 of 5 right."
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
        ("mmmx", "sssr", 1, "fixes 3 misses and 1 false rejection, and breaks nothing. With 4 cases, that could be"),
        ("mmmx", "sssr", 9, "fixes 3 misses and 1 false rejection, and breaks nothing. With 4 cases, that could be"),
        ("mmmmm", "sssss", 1, "could be chance"),  # five heads or tails in a row: once in 16
        ("mmmmmm", "ssssss", 1, "fixes 6 misses, and breaks nothing. 6 cases are enough to show that."),
        ("mmmmmmr", "ssssssx", 1, "adds 1 false rejection. 7 cases show the change in misses; that in false"),
        ("ms", "sm", 1, "fixes 1 miss, and adds 1 miss."),
        ("m?r", "msr", 1, "the same errors as v1 on these 2 cases"),
    ],
)
def test_a_comparison_says_what_is_fixed_what_breaks_and_whether_it_can_be_shown(first, second, repeats, said):
    assert said in comparison(series("v1", first, repeats), series("v2", second, repeats))


def test_csv_passes_no_control_code_to_the_terminal():
    text = to_csv(series("a\x1b[2J\x9bb", "m").rows())
    assert ("\x1b" in text, "\x9b" in text) == (False, False)
    assert next(csv.DictReader(io.StringIO(text)))["wrong_cases"] == "1"
