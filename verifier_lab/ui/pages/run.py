"""Three ways to the same tools: by code, in English, and through an analyst and a verifier."""

import streamlit as st

from verifier_lab.ui import links
from verifier_lab.ui.pages import run_agents, run_direct, run_question
from verifier_lab.ui.pages.run_sidebar import sidebar

TABS = {"a": "Path A — direct tool call", "b": "Path B — ask in English", "c": "Path C — analyst + verifier"}
PATHS = {"a": run_direct.show, "b": run_question.show, "c": run_agents.show}


def show() -> None:
    notes = st.empty()
    with st.sidebar:
        choices = sidebar()
    name, tab = links.tabs(TABS, "c", key="path")
    with tab:
        PATHS[name](choices)
    links.show_notes(notes)
