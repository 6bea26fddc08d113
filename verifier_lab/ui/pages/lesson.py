"""The guided lesson. Once it is drawn, everything happens in the browser."""

from verifier_lab.ui.board import show_view
from verifier_lab.ui.visitor import leads
from verifier_lab.views.lesson import course_lesson


def show() -> None:
    show_view(course_lesson(), "lesson", linked=True, leads=leads())
