import inspect
import itertools

import pytest

from verifier_lab.backfill import PLACEMENTS, QUESTIONS, choose_placement
from verifier_lab.backfill.chooser import contradiction, open_questions
from verifier_lab.backfill.runbook import runbook_complete, runbook_examples

# Answers in the order of QUESTIONS; a dot is either.
RULES = {
    "y...": ("gate",),
    "nyy.": ("gate", "supervisor_from_goal"),
    "nyn.": ("supervisor_from_goal",),
    "nnny": ("self",),
    "nnnn": ("supervisor_from_goal",),
    "nny.": ("supervisor_from_goal",),
}


@pytest.mark.parametrize("answers", ["".join(each) for each in itertools.product("yn", repeat=4)])
def test_every_set_of_answers_gets_the_placement_of_its_rule(answers):
    (expected,) = (to for rule, to in RULES.items() if all(r in (a, ".") for r, a in zip(rule, answers, strict=True)))
    choice = choose_placement(**{name: answer == "y" for name, answer in zip(QUESTIONS, answers, strict=True)})
    assert choice.placements == expected
    assert set(choice.placements) <= set(PLACEMENTS)


@pytest.mark.parametrize(
    ("name", "higher"), [("changes_state", True), ("expensive_to_undo", True), ("cheap_to_redo", False)]
)
def test_higher_stakes_never_get_less_checking(name, higher):
    amount = [("self",), ("supervisor_from_goal",), ("gate",), ("gate", "supervisor_from_goal")].index
    for values in itertools.product((False, True), repeat=4):
        answers = dict(zip(QUESTIONS, values, strict=True))
        assert amount(choose_placement(**answers | {name: higher}).placements) >= amount(
            choose_placement(**answers).placements
        )


def test_a_blank_holds_the_advice_back_only_if_it_could_change_it():
    assert open_questions({}) == list(QUESTIONS)
    assert open_questions({"assertable": True}) == []
    assert open_questions({"assertable": False, "changes_state": True}) == ["expensive_to_undo"]
    assert open_questions({"assertable": False, "expensive_to_undo": True}) == ["changes_state"]


def test_answers_that_contradict_each_other_are_named():
    assert "both" in contradiction({"expensive_to_undo": True, "cheap_to_redo": True})
    assert "nothing to undo" in contradiction({"expensive_to_undo": True, "changes_state": False})
    assert contradiction({"expensive_to_undo": True, "changes_state": None, "cheap_to_redo": False}) is None


def test_there_is_a_question_for_each_argument():
    assert list(QUESTIONS) == list(inspect.signature(choose_placement).parameters)


def test_a_structural_gate_passes_a_garbage_runbook_as_it_does_a_sound_one():
    assert [(example.name, example.ok) for example in runbook_examples()] == [("sound", True), ("garbage", True)]


def test_a_structural_gate_does_refuse_the_wrong_shape():
    sound = runbook_examples()[0].text
    assert runbook_complete(sound.replace("# Rollback", "Rollback")) == (False, ["the heading # Rollback"])
    assert runbook_complete("## purpose:\r\n# Steps\n# Rollback") == (False, ["30 words (it has 3)"])
