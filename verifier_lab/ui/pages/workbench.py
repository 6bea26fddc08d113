"""The workbench: measure checkers on hundreds of cases, write one, and try to talk past one."""

from collections.abc import Callable

import streamlit as st

from verifier_lab.labs import course_lab
from verifier_lab.ui import links
from verifier_lab.ui.pages import (
    workbench_edit,
    workbench_gate,
    workbench_measured,
    workbench_score,
    workbench_vote,
)
from verifier_lab.ui.scoring_view import show_model_scores

TABS = {
    "score": "Scoreboard",
    "edit": "Edit a verifier",
    "model": "Score on a model",
    "measured": "Measured",
    "gate": "Talk your way past the gate",
    "vote": "Verifier, referee or vote?",
}
VIEWS: dict[str, Callable[[], None]] = {
    "score": workbench_score.show,
    "edit": workbench_edit.show,
    "model": lambda: show_model_scores(course_lab()),
    "measured": workbench_measured.show,
    "gate": workbench_gate.show,
    "vote": workbench_vote.show,
}


def show() -> None:
    notes = st.empty()
    name, tab = links.tabs(TABS, "score", key="workbench_tab")
    with tab:
        VIEWS[name]()
    links.show_notes(notes)
