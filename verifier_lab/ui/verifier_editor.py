"""Writing a verifier for a lab. It is checked as it is typed, and can be saved, run and scored."""

from dataclasses import dataclass
from urllib.parse import urlencode

import streamlit as st
from msgspec.structs import replace

from verifier_lab.agents.definition import (
    MAX_DEFINITION_BYTES,
    AgentDefinition,
    Remark,
    parse_definition,
    with_full_names,
)
from verifier_lab.agents.player import Player
from verifier_lab.agents.scenario import Scenario
from verifier_lab.agents.toolbox import short_name
from verifier_lab.common.files import decode_text, size_in_words
from verifier_lab.errors import BadInput, LabError
from verifier_lab.labs import Lab
from verifier_lab.labs.verifiers import Verifier
from verifier_lab.labs.versions import RESERVED, NameTaken
from verifier_lab.ui.editor import live_text, typed_text
from verifier_lab.ui.run_panel import scenario_on_chosen_case, show_case_menu
from verifier_lab.ui.scoreboard import Scoreboard
from verifier_lab.ui.text import as_label, explaining, say
from verifier_lab.ui.upload_box import upload_box
from verifier_lab.ui.verifier_menu import say_skipped
from verifier_lab.ui.visitor import workspace
from verifier_lab.ui.watching import run_controls, show_run, watched

ORIGIN = "This verifier"
MAX_SWITCHES = 20


@dataclass
class _Draft:
    text: str  # as this tab last had it
    edition: int = 0  # counts up whenever the text is replaced, which gives the box a new key
    untouched: str = ""  # the text as it was last put there
    last_runnable: Verifier | None = None


class VerifierEditor:
    """The draft is kept on disk. Text that is replaced, here or from another tab, is set aside there for Undo."""

    fallback: str | None = None  # the recorded run to offer if a trial fails

    def __init__(self, lab: Lab, link_name: str) -> None:
        """`link_name` is the lab's name in a link to /labs. On the course's own pages it is empty."""
        self.lab, self._link_name = lab, link_name
        self.trial = watched("trial", link_name)
        self._folder = workspace().folder / lab.versions.saved_in
        self._verifiers, self._damaged = workspace().verifiers(lab)
        key = f"draft_{lab.versions.saved_in}"
        if key not in st.session_state:
            st.session_state[key] = _Draft(workspace().draft("verifier", lab) or self._first_text())
        self._draft: _Draft = st.session_state[key]

    def show(self) -> None:
        # These two are above the box, and are filled after it, when its text is known.
        actions = st.container(horizontal=True, vertical_alignment="center", gap="xsmall")
        results = st.container(gap="xsmall")
        runnable = self._show_box()
        with actions:
            self._show_start_and_undo()
            self.show_run_controls()
            wants_score = st.toggle("Score it", key=f"scoring_{self.lab.name}")
            if self.trial.link and not self.trial.running:
                self.offer_comparison(self.trial.link)
                st.button("Close the run", on_click=self.trial.close, type="tertiary")
        with results, explaining():
            if runnable:  # a text that is half typed keeps the last scores, so that the box does not jump
                self._draft.last_runnable = self.verifier()
            if wants_score:
                self._show_score(runnable=runnable)
            self._say_whether_current()
            show_run(self.trial, self.fallback)

    def show_run_controls(self) -> None:
        show_case_menu(self.lab)
        run_controls(self.trial, "Run it", self.scenario)

    def scenario(self, player: Player) -> Scenario:
        return scenario_on_chosen_case(self.lab, self.verifier(), player)

    def offer_comparison(self, run: str) -> None:
        sides = {"lab": self._link_name, "tab": "compare", "right": run}
        st.link_button("Compare this run ›", f"labs?{urlencode(sides)}")

    def verifier(self) -> Verifier:
        """What is in the box at this moment. A callback may ask."""
        name = st.session_state.get("verifier_name", "").strip()
        if not name or RESERVED.fullmatch(name):
            name = "mine"
        return self.lab.versions.parse(name, typed_text(self._box, self._draft.text), ORIGIN, self._folder)

    @property
    def _box(self) -> str:
        return f"definition_{self.lab.name}_{self._draft.edition}"

    def _first_text(self) -> str:
        first = next(iter(self._verifiers.values()), None) or self.lab.versions.installed()
        return first.text

    def _show_box(self) -> bool:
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
            say_skipped(self._damaged)
        return runnable

    def _show_start_and_undo(self) -> None:
        if self._verifiers:
            start = st.menu_button("Start from", list(self._verifiers), format_func=as_label)
            if start:
                self._replace(self._verifiers[start].text)
                st.rerun()
        is_kept = bool(workspace().earlier_drafts(self.lab))
        st.button("Undo", on_click=self._undo, disabled=not is_kept, help="Bring back the text that was last replaced.")

    def _show_score(self, *, runnable: bool) -> None:
        mine = self._draft.last_runnable
        if mine is None:
            return
        heading = st.container(horizontal=True, vertical_alignment="center")
        with heading:
            say(f"The scores of {'the text below' if runnable else 'the last text that could run'}.", "quiet")
        versions = self.lab.versions.shipped().values()
        Scoreboard(self.lab, "scripted").show_score(lambda: [*versions, mine], heading)

    def _say_whether_current(self) -> None:
        """Always one line, so that the box below does not move while someone types."""
        if not self.trial.source:
            return
        agent = self.lab.manifest.checker
        with self.trial.recording() as recording:
            ran = recording.opening.agents.get(agent) if recording.opening else None
        try:
            written = replace(self.verifier().definition, name=agent)
            is_current = ran in (written.to_markdown(), self.lab.project.in_the_project(written).to_markdown())
        except BadInput:
            is_current = False
        if is_current:
            say("This run is of the text below.", "success")
        else:
            say("This run is not of the text below.", "warning")

    def _review(self) -> bool:
        try:
            definition = parse_definition(self._draft.text, ORIGIN)
        except BadInput as error:
            say(error, "error")
            return False
        worker = self.lab.worker() if self.lab.manifest.worker else None
        remarks = self.lab.versions.review(definition, worker)
        if definition.checks and not (self._folder / definition.checks).is_file():
            advice = f"Put it in `{self.lab.versions.saved_in}/`"
            if workspace().is_visitor:
                advice = "A visitor cannot bring Python"
            remarks.insert(0, Remark("error", f"There is no {definition.checks}. {advice}."))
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
        if len(tools) > MAX_SWITCHES:
            return
        listed = with_full_names(definition, tools).tools
        has = set(tools if listed is None else listed)
        for tool in tools:
            after_a_click = has - {tool} if tool in has else has | {tool}
            switched = replace(definition, tools=tuple(each for each in tools if each in after_a_click))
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
        file = st.session_state.definition_file
        if not file:
            return
        if file.size > MAX_DEFINITION_BYTES:
            limit = size_in_words(MAX_DEFINITION_BYTES)
            st.session_state.upload_problem = f"{file.name} is larger than the limit of {limit}."
        else:
            self._replace(decode_text(file.getvalue()))

    def _replace(self, text: str) -> None:
        with explaining():
            old = typed_text(self._box, self._draft.text)
            if old != text:
                workspace().set_draft_aside(old, self.lab)
                st.toast("The text that was in the box is kept. Undo brings it back.")
            self._put(text)

    def _undo(self) -> None:
        earlier = workspace().earlier_drafts(self.lab)
        if not earlier:
            return
        with explaining():
            text, now = decode_text(earlier[-1].read_bytes()), typed_text(self._box, self._draft.text)
            if now != self._draft.untouched:  # what was typed since is kept too, behind the rest
                workspace().set_draft_aside(now, self.lab, as_oldest=True)
            self._put(text)
            earlier[-1].unlink(missing_ok=True)

    def _put(self, text: str) -> None:
        self._keep(text)
        self._draft.untouched = text
        self._draft.edition += 1

    def _keep(self, text: str) -> None:
        before, self._draft.text = self._draft.text, text
        on_disk = workspace().draft("verifier", self.lab)
        if on_disk and on_disk not in (before, text):
            workspace().set_draft_aside(on_disk, self.lab)
            st.toast("Another tab had changed this draft. Undo brings its text here.")
        workspace().keep_draft("verifier", text, self.lab)
