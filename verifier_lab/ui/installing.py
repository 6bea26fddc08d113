"""The version swap: which of a lab's checkers plain `claude` would use, and the buttons that change it."""

import streamlit as st

from verifier_lab.errors import LabError
from verifier_lab.labs import Lab
from verifier_lab.labs.verifiers import Verifier
from verifier_lab.ui.text import as_label, explaining, say
from verifier_lab.ui.visitor import workspace

WATCH_S = 2


def verifiers_with_installed(lab: Lab) -> tuple[dict[str, Verifier], str, list[str]]:
    """The verifiers to choose from, the one to start on, and a sentence for each that could not be read."""
    verifiers, damaged = workspace().verifiers(lab)
    if not (workspace().is_visitor and verifiers):
        try:
            installed = lab.versions.installed()
            return verifiers | {installed.name: installed}, installed.name, damaged
        except LabError:
            if not verifiers:
                raise
    return verifiers, next(iter(verifiers)), damaged


def show_installation(lab: Lab, chosen: Verifier) -> None:
    """It refreshes itself, because the file may be replaced from a terminal."""
    if not workspace().is_visitor and lab.versions.installed_file.parent.is_dir():
        st.fragment(_installation, run_every=WATCH_S)(lab, chosen)


def _installation(lab: Lab, chosen: Verifier) -> None:
    def install(verifier: Verifier) -> None:
        try:
            kept = workspace().install(verifier, lab)
            st.session_state.install_note = kept and f"The edited one is kept as `{lab.saved_in}/{kept.name}`."
        except LabError as error:
            st.session_state.install_note = str(error)

    installed, first = None, next(iter(lab.versions.shipped().values()), chosen)
    with explaining():
        installed = lab.versions.installed()
        name = installed.name if installed.name in lab.versions.shipped_files else "an edited file"
        say(f"Installed for plain claude: {name}", "quiet")
    with st.container(horizontal=True, gap="xsmall"):
        same = installed is not None and installed.text.strip() == chosen.text.strip()
        st.button("Install", on_click=install, args=(chosen,), disabled=same, size="small")
        if installed is None or installed.name != first.name:
            st.button(as_label(f"Put {first.name} back"), on_click=install, args=(first,), size="small")
    if note := st.session_state.get("install_note"):
        say(note, "quiet")
