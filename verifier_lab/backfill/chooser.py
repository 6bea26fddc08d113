"""Where the check on a subtask of your own should live."""

from collections.abc import Mapping
from itertools import product
from typing import NamedTuple

QUESTIONS = {
    "assertable": "Could code tell that it is done, by looking at files, rows or other state?",
    "changes_state": "Does it change anything, such as files, a database or an instrument?",
    "expensive_to_undo": "Would a mistake be expensive to undo?",
    "cheap_to_redo": "Is it cheap, reversible and easy to redo?",
}


class Choice(NamedTuple):
    placements: tuple[str, ...]  # keys of PLACEMENTS
    advice: str
    reason: str


def choose_placement(
    *, assertable: bool, changes_state: bool, expensive_to_undo: bool = False, cheap_to_redo: bool = False
) -> Choice:
    """The first match wins, and higher stakes never get less checking. Success that is not assertable is fuzzy."""
    if assertable:
        return Choice(
            ("gate",),
            "A gate",
            "Done can be written as an assertion. Code checks it every time, needs no model and cannot be argued with.",
        )
    if changes_state and expensive_to_undo:  # before the next case, which would hide it
        return Choice(
            ("gate", "supervisor_from_goal"),
            "A gate on what can be asserted, and a supervisor re-check on the rest",
            "Success is fuzzy and a mistake is expensive to undo. Only this case earns two layers.",
        )
    if changes_state:
        return Choice(
            ("supervisor_from_goal",),
            "A supervisor re-check, framed from the goal",
            "Success is fuzzy, and the worker's claim is not evidence. Ask what should be true now, and look.",
        )
    if expensive_to_undo or not cheap_to_redo:
        return Choice(
            ("supervisor_from_goal",),
            "A supervisor's review of what is handed back",
            "It changes nothing, so its answer is all there is. A mistake has a cost, so judge it against the goal.",
        )
    return Choice(("self",), "A self-check only", "It is easy to redo. A check should not cost more than the work.")


def open_questions(answers: Mapping[str, bool | None]) -> list[str]:
    """The unanswered questions that could still change the advice. With none left, a blank may count as either."""
    blank = [name for name in QUESTIONS if answers.get(name) is None]
    given = {name: bool(answers.get(name)) for name in QUESTIONS}
    ways = [given | dict(zip(blank, way, strict=True)) for way in product((False, True), repeat=len(blank))]
    return [
        name
        for name in blank
        if any(choose_placement(**way) != choose_placement(**way | {name: not way[name]}) for way in ways)
    ]


def contradiction(answers: Mapping[str, bool | None]) -> str | None:
    if answers.get("expensive_to_undo") and answers.get("cheap_to_redo"):
        return "A mistake cannot be both expensive to undo and cheap to redo. The advice takes it to be expensive."
    if answers.get("expensive_to_undo") and answers.get("changes_state") is False:
        return "If it changes nothing, there is nothing to undo. The advice takes it that someone acts on its answer."
    return None
