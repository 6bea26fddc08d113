"""The guided lesson. Once it is drawn, everything happens in the browser."""

import streamlit as st

from verifier_lab.ui import visitor
from verifier_lab.ui.board import show_view
from verifier_lab.ui.text import as_label
from verifier_lab.views.lesson import course_lesson, course_warnings


def show() -> None:
    if not visitor.workspace().is_visitor:
        for warning in course_warnings():
            st.toast(as_label(warning), duration="long")  # a banner would push the question off the projector
    if visitor.classroom:
        show_view(course_lesson(), "lesson", linked=True, role="leads" if visitor.leads() else "follows")
    else:
        show_view(course_lesson(), "lesson", linked=True)
