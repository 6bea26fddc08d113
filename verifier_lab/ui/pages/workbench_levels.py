"""The course's levels."""

from verifier_lab.ui.text import say


def show() -> None:
    say("The levels are not in this copy of the course. Open one of the other tabs.", "lead")
