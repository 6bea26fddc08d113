"""The workbench: measure checkers on hundreds of cases, write one, and try to talk past one."""

import streamlit as st

from verifier_lab.ui import links
from verifier_lab.ui.pages import (
    workbench_edit,
    workbench_gate,
    workbench_measured,
    workbench_model,
    workbench_score,
    workbench_vote,
)

TABS = {
    "score": "Scoreboard",
    "edit": "Edit a verifier",
    "model": "Score on a model",
    "measured": "Measured",
    "gate": "Talk your way past the gate",
    "vote": "Verifier, referee or vote?",
}
VIEWS = {
    "score": workbench_score,
    "edit": workbench_edit,
    "model": workbench_model,
    "measured": workbench_measured,
    "gate": workbench_gate,
    "vote": workbench_vote,
}


def show() -> None:
    notes = st.empty()
    name, tab = links.tabs(TABS, "score", key="workbench_tab")
    with tab:
        VIEWS[name].show()
    links.show_notes(notes)
