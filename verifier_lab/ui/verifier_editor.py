"""Writing a verifier for a lab. It is checked as it is typed, and can be saved and run."""

from dataclasses import dataclass

import streamlit as st
from msgspec.structs import replace

from verifier_lab.agents.definition import (
    MAX_DEFINITION_BYTES,
    AgentDefinition,
    Remark,
    parse_definition,
    with_full_names,
)
from verifier_lab.agents.toolbox import short_name
from verifier_lab.common.files import decode_text, size_in_words
from verifier_lab.errors import BadInput, LabError
from verifier_lab.labs import Lab
from verifier_lab.labs.verifiers import Verifier
from verifier_lab.labs.versions import RESERVED, NameTaken
from verifier_lab.ui.editor import live_text, typed_text
from verifier_lab.ui.text import as_label, explaining, say
from verifier_lab.ui.upload_box import upload_box
from verifier_lab.ui.visitor import workspace
from verifier_lab.ui.watching import Watched

ORIGIN = "This verifier"
MAX_SWITCHES = 20


@dataclass
class _Draft:
    text: str  # as this tab last had it
    edition: int = 0  # counts up whenever the text is replaced, which gives the box a new key
    untouched: str = ""  # the text as it was last put there


class VerifierEditor:
    """The draft is kept on disk. Text that is replaced, here or from another tab, is set aside there for Undo."""

    def __init__(self, lab: Lab) -> None:
        self.lab = lab
        self.verifiers, self._damaged = workspace().verifiers(lab)
        if (key := f"draft_{lab.versions.saved_in}") not in st.session_state:
            first = next(iter(self.verifiers.values()), None) or lab.versions.load()
            st.session_state[key] = _Draft(workspace().draft("verifier", lab) or first.text)
        self._draft: _Draft = st.session_state[key]

    def verifier(self) -> Verifier:
        """What is in the box at this moment. A callback may ask."""
        name = st.session_state.get("verifier_name", "").strip()
        name = "mine" if not name or RESERVED.fullmatch(name) else name
        folder = workspace().folder / self.lab.versions.saved_in
        return self.lab.versions.parse(name, typed_text(self._box, self._draft.text), ORIGIN, folder)

    def say_whether_current(self, run: Watched) -> None:
        """Always one line, so that the box below does not move while someone types."""
        if not run.source:
            return
        with run.recording() as recording:
            ran = recording.opening.agents.get(self.lab.manifest.checker) if recording.opening else None
        try:
            is_current = ran == replace(self.verifier().definition, name=self.lab.manifest.checker).to_markdown()
        except BadInput:
            is_current = False
        say(f"This run is {'not ' * (not is_current)}of the text below.", "success" if is_current else "warning")

    @property
    def _box(self) -> str:
        return f"definition_{self.lab.name}_{self._draft.edition}"

    def show(self) -> bool:
        """The box, and beside it what is wrong with its text. Returns whether that can run."""
        writing, checking = st.columns([2, 1], gap="medium")
        with writing:
            text = live_text("Definition", self._draft.text, self._box, rows=23)
        with checking.container(gap="xsmall"):
            with explaining():
                if text != self._draft.text:
                    self._keep(text)
            runnable = self._review()
            self._saving(runnable=runnable)
            label = "Or upload a definition"
            upload_box(label, MAX_DEFINITION_BYTES, key="definition_file", on_change=self._take_upload)
            for sentence in self._damaged:
                say(f"Skipped: {sentence}", "warning")
        return runnable

    def show_start_and_undo(self) -> None:
        if self.verifiers and (start := st.menu_button("Start from", list(self.verifiers), format_func=as_label)):
            self._replace(self.verifiers[start].text)
            st.rerun()
        is_kept = bool(workspace().earlier_drafts(self.lab))
        st.button("Undo", on_click=self._undo, disabled=not is_kept, help="Bring back the text that was last replaced.")

    def _review(self) -> bool:
        try:
            definition = parse_definition(self._draft.text, ORIGIN)
        except BadInput as error:
            say(error, "error")
            return False
        remarks = self.lab.versions.review(definition, self.lab.worker())
        if definition.checks and not (workspace().folder / self.lab.versions.saved_in / definition.checks).is_file():
            where = (
                "A visitor cannot bring Python"
                if workspace().is_visitor
                else f"Put it in `{self.lab.versions.saved_in}/`"
            )
            remarks.insert(0, Remark("error", f"There is no {definition.checks}. {where}."))
        for remark in remarks:
            say(remark.text, remark.level)
        if not remarks:
            say("Nothing to point out.", "success")
        runnable = all(remark.level != "error" for remark in remarks)
        if runnable and not definition.dropped_keys:
            self._tool_switches(definition)
        say("A scripted verifier follows its tools. For its prose to count, let a model play it.", "quiet")
        return runnable

    def _tool_switches(self, definition: AgentDefinition) -> None:
        tools = self.lab.project.tool_names()
        listed = with_full_names(definition, tools).tools
        has = set(tools if listed is None else listed)
        for tool in tools if len(tools) <= MAX_SWITCHES else ():
            switched = replace(definition, tools=tuple(each for each in tools if each in has ^ {tool}))
            key = f"{tool}_{tool in has}_{self._draft.edition}"  # the text decides; the box only shows it
            st.checkbox(
                as_label(short_name(tool)), tool in has, key, on_change=self._replace, args=(switched.to_markdown(),)
            )

    def _saving(self, *, runnable: bool) -> None:
        text = self._draft.text
        with st.container(horizontal=True, gap="xsmall"):
            name = st.text_input(
                "Name", "mine", max_chars=40, key="verifier_name", persist_state="session", label_visibility="collapsed"
            ).strip()
            save = st.button("Save", disabled=not runnable)
            st.download_button("Download", text, "verifier.md", "text/markdown", on_click="ignore")
        overwrite = st.session_state.get(f"replace_{name}", False)
        if save or overwrite:
            try:
                saved = workspace().save_verifier(name, text, overwrite=overwrite, lab=self.lab)
                st.toast(as_label(f"Saved as {saved.name}. It is now on the Run page and the scoreboard."))
            except NameTaken as error:
                say(f"{error} Choose another name, or replace it.", "warning")
                st.button("Replace it", key=f"replace_{name}")
            except LabError as error:
                say(error, "error")
        if problem := st.session_state.pop("upload_problem", None):
            say(problem, "error")

    def _take_upload(self) -> None:
        if not (file := st.session_state.definition_file):
            return
        if file.size > MAX_DEFINITION_BYTES:
            limit = size_in_words(MAX_DEFINITION_BYTES)
            st.session_state.upload_problem = f"{file.name} is larger than the limit of {limit}."
        else:
            self._replace(decode_text(file.getvalue()))

    def _replace(self, text: str) -> None:
        with explaining():
            if (old := typed_text(self._box, self._draft.text)) != text:
                workspace().set_draft_aside(old, self.lab)
                st.toast("The text that was in the box is kept. Undo brings it back.")
            self._put(text)

    def _undo(self) -> None:
        with explaining():
            for earlier in workspace().earlier_drafts(self.lab)[-1:]:
                text, now = decode_text(earlier.read_bytes()), typed_text(self._box, self._draft.text)
                if now != self._draft.untouched:  # what was typed since is kept too, behind the rest
                    workspace().set_draft_aside(now, self.lab, as_oldest=True)
                self._put(text)
                earlier.unlink(missing_ok=True)

    def _put(self, text: str) -> None:
        self._keep(text)
        self._draft.untouched = text
        self._draft.edition += 1

    def _keep(self, text: str) -> None:
        before, self._draft.text = self._draft.text, text
        if (on_disk := workspace().draft("verifier", self.lab)) and on_disk not in (before, text):
            workspace().set_draft_aside(on_disk, self.lab)
            st.toast("Another tab had changed this draft. Undo brings its text here.")
        workspace().keep_draft("verifier", text, self.lab)
