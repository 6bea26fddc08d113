"""Where the check on a subtask of your own should live."""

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
    """The first match wins. Success that is not assertable is fuzzy: someone has to judge it."""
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
    if cheap_to_redo:
        return Choice(("self",), "A self-check only", "It is easy to redo. A check should not cost more than the work.")
    return Choice(
        ("none",),
        "No separate check",
        "It changes nothing, so what it hands back is all there is. The supervisor can judge that directly.",
    )
