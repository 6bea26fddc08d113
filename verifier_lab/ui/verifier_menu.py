"""Choosing one of a lab's verifiers, and installing it as the one that plain `claude` uses."""

from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st

from verifier_lab.errors import LabError
from verifier_lab.labs import Lab
from verifier_lab.labs.verifiers import Verifier
from verifier_lab.ui import links
from verifier_lab.ui.text import as_label, explaining, say
from verifier_lab.ui.visitor import workspace

WATCH_S = 2


class VerifierMenu:
    def __init__(self, lab: Lab, key: str, titles: Mapping[str, str] | None = None) -> None:
        self.lab, self._key, self._titles = lab, key, titles or {}
        self._first_version = next(iter(lab.versions.shipped_files), None)
        self._read_files()

    def title(self, name: str) -> str:
        return self._titles.get(name, name)

    def show(self, widget: Callable[..., Any], **look: Any) -> None:
        links.restore_choice("verifier", self.options, self._installed, key=self._key)
        st.session_state[self._key] = self._selected()
        st.session_state[f"{self._key}_installed"] = self._installed
        labels = {name: self._titles.get(name) or as_label(name) for name in self.options}
        name = links.control(widget, "Verifier", list(labels), format_func=labels.get, key=self._key, **look)
        # Another machine may have another one installed, so a link leaves out only the first version.
        default = self._installed if self._installed == self._first_version else None
        links.publish("verifier", name, default, key=self._key)

    def chosen(self) -> Verifier:
        """The files are read again, so that a button's callback gets what they say at the click."""
        self._read_files()
        return self.options[self._selected()]

    def show_warnings(self) -> None:
        with explaining():
            for warning in self.lab.versions.warnings(self.options[self._selected()].definition):
                say(warning, "warning")
        say_skipped(self._damaged)

    def show_installation(self) -> None:
        """It refreshes itself, because the file may be replaced from a terminal."""
        if not workspace().is_visitor and self.lab.versions.installed_file.parent.is_dir():
            st.fragment(self._installation, run_every=WATCH_S)(self._installed_text())

    def _read_files(self) -> None:
        self.options, self._damaged = workspace().verifiers(self.lab)
        self._installed = next(iter(self.options), "")
        if workspace().is_visitor and self.options:
            return
        try:
            installed = self.lab.versions.installed()
        except LabError:
            if not self.options:
                raise
        else:
            self.options[installed.name] = installed
            self._installed = installed.name

    def _selected(self) -> str:
        """If the installed verifier is selected and its file changes, select the new one."""
        name: str = st.session_state[self._key]
        if name not in self.options or name == st.session_state.get(f"{self._key}_installed"):
            return self._installed
        return name

    def _installed_text(self) -> bytes | None:
        path = self.lab.versions.installed_file
        return path.read_bytes() if path.is_file() else None

    def _installation(self, text_when_drawn: bytes | None) -> None:
        if text_when_drawn != self._installed_text():
            st.rerun()
        installed, first = None, self._first_version
        with explaining():
            installed = self.lab.versions.installed().name
            shown = installed if installed in self.lab.versions.shipped_files else "an edited file"
            say(f"Installed for plain claude: {shown}", "quiet")
        with st.container(horizontal=True, gap="xsmall"):
            st.button(
                "Install", on_click=self._install, disabled=installed == st.session_state[self._key], size="small"
            )
            if first in self.options and installed != first:
                st.button(as_label(f"Put {first} back"), on_click=self._install, args=(first,), size="small")
        if note := st.session_state.get(f"{self._key}_note"):
            say(note, "quiet")

    def _install(self, version: str | None = None) -> None:
        state, key, versions = st.session_state, self._key, self.lab.versions
        try:
            kept = workspace().install(versions.load(version) if version else self.chosen(), self.lab)
            state[f"{key}_note"] = f"The edited one is kept as `{versions.saved_in}/{kept.name}`." if kept else None
            state[key] = state[f"{key}_installed"] = versions.installed().name
        except LabError as error:
            state[f"{key}_note"] = str(error)


def say_skipped(damaged: list[str]) -> None:
    for sentence in damaged:
        say(f"Skipped: {sentence}", "warning")
