"""The Lesson page, while the chosen lab has a lesson of its own."""

from functools import partial

import streamlit as st

from verifier_lab.ui.board import show_view
from verifier_lab.ui.export_form import offer_export
from verifier_lab.ui.lab_menu import chosen_lab
from verifier_lab.views.exporting import export_lesson
from verifier_lab.views.lesson import build_lesson


def show() -> None:
    if lab := chosen_lab():
        show_view(build_lesson(lab)[0], f"lesson_{st.session_state.lab}", linked=True)
        offer_export(partial(export_lesson, lab=lab), f"{lab.name}.html", "lab")
