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
        self._titles = titles or {}
        self._first_version = next(iter(lab.versions.shipped_files), None)
        self.stored, self._damaged = workspace().verifiers(lab)
        self.names = list(self.stored)
        if not self.stored or (lab.versions.installed_file.exists() and not workspace().is_visitor):
            self.names.insert(0, INSTALLED)

    def title(self, name: str) -> str:
        return self._titles.get(name, name)

    def show(self, widget: Callable[..., Any], **look: Any) -> None:
        labels = {name: self._titles.get(name) or as_label(name) for name in self.names}
        links.choice(
            widget, "verifier", "Verifier", labels, self.names[0], format_func=labels.get, key=self._key, **look
        )

    def chosen(self) -> Verifier:
        """Its file is read again, so that a button's callback gets what it says at the click."""
        name = st.session_state[self._key]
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
            shown = "a file that cannot run"

        @st.fragment(run_every=WATCH_S)  # the file may be replaced from a terminal
        def say_what_is_installed() -> None:
            if self._installed_text() != text_when_drawn:
                st.rerun()
            say(f"Installed for plain claude: {shown}", "quiet")

        say_what_is_installed()
        # Not in the fragment: a refresh close behind a click there would bring back the choice that the click changed.
        with st.container(horizontal=True, gap="xsmall"):
            is_installed = st.session_state[self._key] in (INSTALLED, installed)
            st.button("Install", on_click=self._install, disabled=is_installed, size="small")
            if first in self.stored and installed != first:
                st.button(as_label(f"Put {first} back"), on_click=self._install, args=(first,), size="small")
        if note := st.session_state.get(f"{self._key}_note"):
            say(note, "quiet")

    def _installed_text(self) -> bytes | None:
        path = self.lab.versions.installed_file
        return path.read_bytes() if path.is_file() else None

    def _install(self, version: str | None = None) -> None:
        state, key, versions = st.session_state, self._key, self.lab.versions
        try:
            kept = workspace().install(versions.load(version) if version else self.chosen(), self.lab)
            state[f"{key}_note"] = f"The edited one is kept as `{versions.saved_in}/{kept.name}`." if kept else None
            state[key] = INSTALLED
        except LabError as error:
            state[f"{key}_note"] = str(error)


def say_skipped(damaged: list[str]) -> None:
    for sentence in damaged:
        say(f"Skipped: {sentence}", "warning")
