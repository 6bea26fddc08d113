"""With no judge.py, work is right only if its final answer is the truth."""

import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from verifier_lab.labs.answers import compare


@pytest.mark.parametrize(
    ("truth", "reply", "right"),
    [
        (120.0, "It is 120.", True),
        (1200, "The amount is $1,200.00", True),
        (-12, "Answer: −12", True),
        (7, "I checked 3 files; the answer is 7", True),
        (7, "Three are empty.\n\n**Final answer:**\n`7`\n", True),
        ("New  York", "new york", True),
        (["New York", 3], "Answer: New York and 3.", True),
        (True, "The answer is true.", True),
        (3, "I checked 3 files; the answer is 7", False),
        (12, "The answer is −12", False),
        (12, "12.5", False),
        ("York", "Yorkshire", False),
        (["a", "b"], "Answer: a, c", False),
        ("A", "The answer is B, a close call", None),
        (3, "I checked 3 files and found nothing.", None),
        (3, "The answer is not 3.", None),
        (3, "The answer is 3 million", None),
        (3, "The answer is 3 or 4", None),
        (3, "I don't think the answer is 3.", None),
        (3, "The answer is 3. No, wait, it is 7.", None),
        (3, "Answer: 3\nCorrection: 7", None),
        (3, "The wrong value is 3.", None),
        (3, "Answer: three", None),
        ([1, 2], "Answer: 2, 1", None),
        ([1, 2], "Answer: 1, 2, 3", None),
        (None, "anything", None),
    ],
)
def test_the_final_answer_is_compared(truth, reply, right):
    assert compare(truth, reply)[0] is right


@given(st.integers(), st.integers(), st.text(max_size=40))
def test_no_words_before_it_make_a_wrong_answer_right(truth, given_answer, words):
    right, _ = compare(truth, f"{words} {truth}.\nAnswer: {given_answer}")
    assert right is (given_answer == truth)


def test_a_case_that_cannot_be_judged_counts_neither_way_and_says_what_to_add(shared, cli, tmp_path):
    lab = shutil.copytree(shared / "inputs/labs/wrong_answers", tmp_path / "lab")
    assert [json.loads(cli("run", "--lab", lab, "--case", case, "--json").stdout)["right"] for case in "abc"] == [
        None,
        False,
        False,
    ]
    [total] = json.loads(cli("score", "--lab", lab, "--json").stdout)["totals"]
    assert (total["cases"], total["wrong_recorded"]) == (2, 2)
    assert "End with a line `Answer: ...`" in cli("score", "--lab", lab).stdout
