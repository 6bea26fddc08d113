"""The checks of `doctor`, as a page."""

import streamlit as st

from verifier_lab.doctor import examine
from verifier_lab.errors import LabError
from verifier_lab.ui.text import Kind, say
from verifier_lab.ui.visitor import workspace

KINDS: dict[str, Kind] = {"ok": "success", "warning": "warning", "failed": "error"}


def show() -> None:
    st.subheader("Setup check", anchor=False)
    if workspace().is_visitor:
        raise LabError(
            "This checks the host's machine, so it is off in a classroom. The host can run `./run.sh doctor`."
        )
    for finding in examine():
        say(f"{finding.name}: {finding.detail}", KINDS[finding.state])
    say("No tokens were spent.", "quiet")
    st.button("Check again")
