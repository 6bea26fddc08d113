"""With no judge.py, work is right only if its final answer is the truth."""

import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from verifier_lab.project.answers import compare


@pytest.mark.parametrize(
    ("truth", "reply", "right"),
    [
        (120.0, "It is 120.", True),
        (1200, "The amount is $1,200.00", True),
        (-12, "Answer: −12", True),
        (7, "I checked 3 files; the answer is 7", True),
        (7, "Three are empty.\n\n**Final answer:**\n`7`\n", True),
        ("New  York", "New York", True),
        (["New York", 3], "Answer: New York and 3.", True),
        (True, "The answer is true.", True),
        (3, "I checked 3 files; the answer is 7", False),
        (12, "The answer is −12", False),
        (12, "12.5", False),
        ("York", "Yorkshire", None),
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
        # Marks and capitals can belong to an answer
        (23, "Answer: 2**3", None),
        (234, "Answer: 2**3**4", None),
        (102, "Answer: 10²", None),
        ("x**2", "Answer: x2", None),
        ("x**2", "**Answer:** `x**2`", True),
        ("init", "Answer: __init__", None),
        ("__init__", "Answer: `__init__`", True),
        ("x", "Answer: `_x_`", None),
        ("Paris", "_Paris_", True),
        ("5", "Answer: 5'", None),
        ("5 mW", "Answer: 5 MW", None),
        ("mW", "MW", None),
        ("Co", "Answer: CO", None),
        ("NO", "Answer: No", None),
        ("New York", "new york", None),
        ("mild injury", "Mild injury.", True),
        # Only a stated answer counts
        (3, "The error is 3.", None),
        (3, "The error is 4.", None),
        (12, "The total is 12.", True),
        (12, "The total is 13.", False),
        ("Paris", "Done.", None),
        ("Paris", "It is finished.", None),
        ("Paris", "Answer: I am not sure", None),
        # One value, written in another way
        ("1200", "1,200", True),
        (True, "yes", True),
        (0.5, "1/2", True),
        (1200000, "1.2 million", True),
        (1e-07, "Answer: 0.0000001", True),
        ({"a": 1}, '{"a": 1}', True),
        ({"a": [1, None], "b": True}, '```json\n{"b": true,\n "a": [1, null]}\n```', True),
        (["a", "b"], 'Answer: ["a","b"]', True),
        ("007", "Answer: 7", None),
        ("3.10", "Answer: 3.1", None),
        ("$5", "Answer: €5", None),
        (1 / 3, "Answer: 0.33", None),
        (0.5, "Answer: 50%", None),
        (1000, "Answer: 1 km", None),
        (1, "Answer: yes", None),
        ({"a": 1}, '{"a": true}', None),
        ("Zürich", "Answer: Zurich", None),
        ("grey", "Answer: gray", None),
        ("New York", "Answer: NYC", None),
        ("B", "Answer: Paris", None),
        # Plain values of the same kind
        ("1200", "1,300", False),
        (0.5, "Answer: 0.6", False),
        (True, "No.", False),
        ("A", "Answer: B", False),
        ("Paris", "Answer: London", False),
        ("New York", "Answer: Los Angeles", False),
        ({"a": 1}, '{"a": 2}', False),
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
