"""The guided lesson. Once it is drawn, everything happens in the browser."""

import streamlit as st

from verifier_lab.board.model import Lesson
from verifier_lab.ui.board import show_view
from verifier_lab.views.lesson import build_lesson, lesson_version


def show() -> None:
    show_view(_lesson(lesson_version()), "lesson", linked=True)


@st.cache_resource(max_entries=1, show_spinner=False)
def _lesson(version: tuple[int, ...]) -> Lesson:
    return build_lesson()[0]
