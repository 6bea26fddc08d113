"""Choosing one of a lab's verifiers, and installing it as the one that plain `claude` uses."""

from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st

from verifier_lab.errors import LabError
from verifier_lab.labs import Lab
from verifier_lab.labs.verifiers import INSTALLED, Verifier
from verifier_lab.ui import links
from verifier_lab.ui.text import as_label, explaining, say
from verifier_lab.ui.visitor import workspace

WATCH_S = 2


class VerifierMenu:
    """The installed file is a choice of its own, and the default. A visitor is offered it only if there is no other."""

    def __init__(self, lab: Lab, key: str, titles: Mapping[str, str] | None = None) -> None:
        self.lab = lab
        self._key = key
        self._note_key = f"{key}_note"
        self._count_key = f"{key}_installations"
        self._titles = titles or {}
        self._first_version = next(iter(lab.versions.shipped_files), None)
        self.stored, self._damaged = workspace().verifiers(lab)
        self.names = list(self.stored)
        # A file that goes missing stays chosen, so that no other runs in its place.
        is_offered = lab.versions.installed_file.exists() or self.choice == INSTALLED
        if not self.stored or (is_offered and not workspace().is_visitor):
            self.names.insert(0, INSTALLED)

    @property
    def _widget_key(self) -> str:
        """Installing makes a new widget, or a message that the browser had already sent would undo the new choice."""
        return f"{self._key}_{st.session_state.get(self._count_key, 0)}"

    @property
    def choice(self) -> str:
        """One of `names`, once the menu has been shown."""
        return str(st.session_state.get(self._widget_key, ""))

    def title(self, name: str) -> str:
        return self._titles.get(name, name)

    def show(self, widget: Callable[..., Any], **look: Any) -> None:
        labels = {name: self._titles.get(name) or as_label(name) for name in self.names}
        links.choice(
            widget, "verifier", "Verifier", labels, self.names[0], format_func=labels.get, key=self._widget_key, **look
        )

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
        text_when_drawn = self._installed_text()
        installed, first = None, self._first_version
        try:
            installed = self.lab.versions.installed().name
            shown = installed if installed in self.lab.versions.shipped_files else "an edited file"
        except LabError:
            shown = "nothing" if text_when_drawn is None else "a file that cannot run"

        @st.fragment(run_every=WATCH_S)  # the file may be replaced from a terminal
        def say_what_is_installed() -> None:
            if self._installed_text() != text_when_drawn:
                st.rerun()
            say(f"Installed for plain claude: {shown}", "quiet")

        say_what_is_installed()
        with st.container(horizontal=True, gap="xsmall"):
            is_installed = self.choice in (INSTALLED, installed)
            st.button("Install", on_click=self._install, disabled=is_installed, size="small")
            if first in self.stored and installed != first:
                st.button(as_label(f"Put {first} back"), on_click=self._install, args=(first,), size="small")
        note, text_when_noted = st.session_state.get(self._note_key, ("", None))
        if text_when_noted != text_when_drawn:
            st.session_state.pop(self._note_key, None)
        elif note:
            say(note, "quiet")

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
        state[self._count_key] = state.get(self._count_key, 0) + 1
        state[self._widget_key] = INSTALLED

    def _note(self, text: str) -> None:
        """It is shown until the installed file changes."""
        st.session_state[self._note_key] = text, self._installed_text()


def say_skipped(damaged: list[str]) -> None:
    for sentence in damaged:
        say(f"Skipped: {sentence}", "warning")
