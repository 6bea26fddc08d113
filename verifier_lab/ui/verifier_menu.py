"""Choosing one of a lab's verifiers, and installing it as the one that plain `claude` uses."""

import uuid
from collections.abc import Mapping
from typing import Any

import streamlit as st

from verifier_lab.errors import LabError
from verifier_lab.labs import Lab
from verifier_lab.labs.verifiers import INSTALLED, Verifier
from verifier_lab.ui import links
from verifier_lab.ui.text import as_label, explaining, say
from verifier_lab.ui.visitor import workspace

WATCH_S = 2
NOT_DRAWN = "no widget", None  # in place of the key of the widget, and the value that it was drawn with


class VerifierMenu:
    """The default is the installed file, as it is at the click. A visitor is offered it only if there is no other.

    While that file is a copy of a version, it is shown as that version, so the usual choice is just v1 or v2.
    """

    def __init__(self, lab: Lab, titles: Mapping[str, str]) -> None:
        self.lab = lab
        self._text_when_drawn = self._installed_text()  # first, so that any later change draws the page again
        self._key = f"verifier_{lab.folder}"
        self._note_key, self._widget_key = f"{self._key}_note", f"{self._key}_widget"
        self._titles = {INSTALLED: "The installed file", **titles}
        self._first_version = next(iter(lab.versions.shipped_files), None)
        self.stored, self._damaged = workspace().verifiers(lab)
        self.names = list(self.stored)
        # A file that goes missing stays chosen, so that no other runs in its place.
        is_offered = lab.versions.installed_file.exists() or self.choice == INSTALLED
        if not self.stored or (is_offered and not workspace().is_visitor):
            self.names.append(INSTALLED)
        self._default = INSTALLED if INSTALLED in self.names else self.names[0]
        links.restore_choice("verifier", self.names, self._default, key=self._key)

    @property
    def choice(self) -> str:
        """One of `names`. It knows of a click that came in the same message as the press of a button."""
        widget, drawn = st.session_state.get(self._widget_key, NOT_DRAWN)
        clicked = st.session_state.get(widget, drawn)
        return str(st.session_state.get(self._key, "") if clicked == drawn else clicked)

    def title(self, name: str) -> str:
        return self._titles.get(name, name)

    def show(self) -> None:
        state = st.session_state
        choice = self.choice if self.choice in self.names else self._default
        state[self._key] = links.publish("verifier", choice, self._default, key=self._key)
        installed = self._installed_name() or INSTALLED
        shown = installed if choice == INSTALLED else choice
        widget, _ = state.get(self._widget_key, NOT_DRAWN)
        if state.get(widget) != shown:  # a new widget, or a message that is already on its way would undo the change
            widget = f"verifier_{uuid.uuid4().hex}"
        state[self._widget_key] = widget, shown
        labels = {name: as_label(self.title(name)) for name in self.names if name != INSTALLED or installed == name}
        look: dict[str, Any] = {"format_func": labels.get, "label_visibility": "collapsed", "wrap": True}
        st.segmented_control("Verifier", labels, default=shown, required=True, key=widget, **look)

    def chosen(self) -> Verifier:
        """Its file is read again, so that a button's callback gets what it says at the click."""
        name = self.choice
        if name == INSTALLED:
            return self.lab.versions.installed()
        verifiers, _ = workspace().verifiers(self.lab)
        if name not in verifiers:
            raise LabError(f"The verifier {name} can no longer be read. Choose another.")
        return verifiers[name]

    def chosen_name(self) -> str:
        """The installed file goes by a version's name if it is a copy of one."""
        try:
            return self.chosen().name
        except LabError:
            return INSTALLED

    def show_warnings(self) -> None:
        with explaining():
            for warning in self.lab.versions.warnings(self.chosen().definition):
                say(warning, "warning")
        say_skipped(self._damaged)

    def show_installation(self) -> None:
        if workspace().is_visitor or not self.lab.versions.installed_file.parent.is_dir():
            return
        text_when_drawn = self._text_when_drawn
        installed, first = self._installed_name(), self._first_version
        if installed is None:
            shown = "nothing" if text_when_drawn is None else "a file that cannot run"
        else:
            shown = "an edited file" if installed == INSTALLED else installed

        @st.fragment(run_every=WATCH_S)  # the file may be replaced from a terminal
        def say_what_is_installed() -> None:
            if self._installed_text() != text_when_drawn:
                st.rerun()
            say(f"Installed for plain claude: {shown}", "quiet")

        # With a state of its own, it stays open when something appears above it.
        with st.expander("Use this verifier in a terminal", key="installation", on_change="rerun"):
            say("When you start `claude` yourself, it uses the installed verifier. So does this page, at first.")
            say_what_is_installed()
            with st.container(horizontal=True, gap="xsmall"):
                st.button("Install", on_click=self._install, disabled=self.choice in (INSTALLED, installed))
                if first in self.stored and installed != first:
                    st.button(as_label(f"Put {first} back"), on_click=self._install, args=(first,))
            note, text_when_noted = st.session_state.get(self._note_key, ("", None))
            if text_when_noted != text_when_drawn:
                st.session_state.pop(self._note_key, None)
            elif note:
                say(note, "quiet")

    def _installed_name(self) -> str | None:
        """That of the version which it copies, else `installed`. None if it cannot run."""
        try:
            return self.lab.versions.installed().name
        except LabError:
            return None

    def _installed_text(self) -> bytes | None:
        path = self.lab.versions.installed_file
        return path.read_bytes() if path.is_file() else None

    def _install(self, version: str | None = None) -> None:
        state, versions = st.session_state, self.lab.versions
        try:
            kept = workspace().install(versions.load(version) if version else self.chosen(), self.lab)
        except LabError as error:
            self._note(str(error))
            return
        if kept:
            self._note(f"The edited one is kept as `{versions.saved_in}/{kept.name}`.")
        state[self._key] = INSTALLED

    def _note(self, text: str) -> None:
        """It is shown until the installed file changes."""
        st.session_state[self._note_key] = text, self._installed_text()


def say_skipped(damaged: list[str]) -> None:
    for sentence in damaged:
        say(f"Skipped: {sentence}", "warning")
