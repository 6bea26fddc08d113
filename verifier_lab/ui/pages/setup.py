"""The checks of `doctor`, as a page."""

import streamlit as st

from verifier_lab.doctor import examine
from verifier_lab.errors import LabError
from verifier_lab.ui import visitor
from verifier_lab.ui.app_trial import try_app
from verifier_lab.ui.text import STATE_KINDS, say


def show() -> None:
    st.subheader("Setup check", anchor=False)
    if visitor.workspace().is_visitor:
        raise LabError(
            "This checks the host's machine, so it is off in a classroom. The host can run `./run.sh doctor`."
        )
    endpoint = visitor.workspace().player_choice().endpoint_in_use()
    asked = endpoint and st.session_state.get("test_model")
    for finding in examine(endpoint if asked else None, serving=visitor.classroom is not None, try_app=try_app):
        for line in finding.detail.split("\n"):
            say(f"{finding.name}: {line}", STATE_KINDS[finding.state])
    if not asked:
        say("No tokens were spent.", "quiet")
    with st.container(horizontal=True):
        st.button("Check again")
        if endpoint:
            st.button("Test my model too", key="test_model")
