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


def chosen_verifier(lab: Lab, key: str) -> Verifier:
    """What the widget `key` stands for at this moment. A callback may ask: the files are read afresh.

    Whoever has chosen the installed verifier goes on meaning it, when its file is edited or replaced.
    """
    (verifiers, installed, _), state = verifiers_with_installed(lab), st.session_state
    if state[key] not in verifiers or state[key] == state.get(f"{key}_installed") != installed:
        state[key] = installed
    state[f"{key}_installed"] = installed
    return verifiers[state[key]]


def show_installation(lab: Lab, key: str) -> None:
    """It refreshes itself, because the file may be replaced from a terminal."""
    if not workspace().is_visitor and lab.versions.installed_file.parent.is_dir():
        st.session_state[f"{key}_drawn"] = _installed_text(lab)
        st.fragment(_installation, run_every=WATCH_S)(lab, key)


def _installed_text(lab: Lab) -> bytes | None:
    path = lab.versions.installed_file
    return path.read_bytes() if path.is_file() else None


def _installation(lab: Lab, key: str) -> None:
    def install(name: str | None) -> None:
        try:
            verifier = lab.versions.load(name) if name else chosen_verifier(lab, key)
            kept = workspace().install(verifier, lab)
            st.session_state.install_note = kept and f"The edited one is kept as `{lab.versions.saved_in}/{kept.name}`."
            st.session_state[key] = st.session_state[f"{key}_installed"] = lab.versions.installed().name
        except LabError as error:
            st.session_state.install_note = str(error)

    if st.session_state[f"{key}_drawn"] != _installed_text(lab):
        st.rerun()
    installed, first = None, next(iter(lab.versions.shipped_files), None)
    with explaining():
        installed = lab.versions.installed()
        name = installed.name if installed.name in lab.versions.shipped_files else "an edited file"
        say(f"Installed for plain claude: {name}", "quiet")
    with st.container(horizontal=True, gap="xsmall"):
        same = installed is not None and installed.name == st.session_state[key]
        st.button("Install", on_click=install, args=(None,), disabled=same, size="small")
        if first and (installed is None or installed.name != first):
            st.button(as_label(f"Put {first} back"), on_click=install, args=(first,), size="small")
    if note := st.session_state.get("install_note"):
        say(note, "quiet")
