"""Writing a verifier for a lab. It is checked as it is typed, and can be saved, run and scored."""

import uuid
from contextlib import suppress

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
from verifier_lab.agents.tools_entry import with_tools
from verifier_lab.common.files import decode_text, size_in_words
from verifier_lab.errors import BadInput, LabError
from verifier_lab.labs import Lab
from verifier_lab.labs.keeping import RESERVED, NameTaken, review_verifier
from verifier_lab.labs.verifiers import INSTALLED, Verifier
from verifier_lab.tissue.scenario import known_slide, slide_case
from verifier_lab.ui.editor import TextBox
from verifier_lab.ui.navigation import page
from verifier_lab.ui.player_menu import player_menu
from verifier_lab.ui.run_panel import chosen_case_id, show_case_menu
from verifier_lab.ui.scoreboard import Scoreboard
from verifier_lab.ui.text import as_label, explaining, say
from verifier_lab.ui.unread_prose import UNREAD, has_own_prose
from verifier_lab.ui.upload_box import upload_box
from verifier_lab.ui.verifier_menu import say_skipped
from verifier_lab.ui.visitor import is_the_courses, link_name, workspace
from verifier_lab.ui.watching import run_button, scenario_now, show_run, watched

ORIGIN = "This verifier"
MAX_SWITCHES = 20
FOLD = "fold"  # the lesson's own slide, which is not among the scored cases


def _switch(label: str, key: str, *, in_text: bool, disabled: bool) -> bool:
    """It differs from the text only after a click.

    If the text changes by other means, or the app was restarted, there is a new switch: the browser would send the old
    one's value, which looks like a click. After its own click it stays the same switch, and keeps the keyboard's focus.
    """
    was_in_text, switch = st.session_state.get(key, (None, key))
    if in_text not in (was_in_text, st.session_state.get(switch)):
        switch = f"{key}_{uuid.uuid4().hex}"
    st.session_state[key] = in_text, switch
    why = "`disallowedTools` takes it away." if disabled else None
    return st.checkbox(as_label(label), in_text, key=switch, disabled=disabled, help=why)


class VerifierEditor:
    def __init__(self, lab: Lab) -> None:
        self.lab = lab
        self.trial = watched("trial", lab)
        self._is_tissue = is_the_courses(lab)
        self._folder = workspace().folder / lab.versions.saved_in
        self._verifiers, self._damaged = workspace().verifiers(lab)
        first = next(iter(self._verifiers.values()), None) or lab.versions.installed()
        self._box = TextBox(lab.versions.saved_in, first.text, lab)

    def show(self) -> None:
        # These two are above the box, and are filled after it, when its text is known.
        actions = st.container(horizontal=True, vertical_alignment="center", gap="xsmall")
        results = st.container(gap="xsmall")
        runnable = self._show_box()
        with actions:
            self._show_start_menu()
            show_case_menu(self.lab, FOLD if self._is_tissue else None)
            run_button(self.trial, "Run it", self.scenario)
            player_menu()
            wants_score = st.toggle("Score it", key=f"scoring_{self.lab.key}")
            if self.trial.link and not self.trial.running:
                self._offer_comparison(self.trial.link)
                st.button("Close the run", on_click=self.trial.close, type="tertiary")
        with results, explaining():
            if runnable:  # a text that is half typed keeps the last scores, so that the box does not jump
                st.session_state[f"runnable_{self.lab.key}"] = self.verifier()
            if wants_score:
                self._show_score(runnable=runnable)
            self._say_whether_current()
            show_run(self.trial, "v2_fold" if self._is_tissue else None)

    def scenario(self, player: Player) -> Scenario:
        chosen = chosen_case_id(self.lab)
        case = slide_case(known_slide("fold_artifact")) if self._is_tissue and chosen == FOLD else self.lab.case(chosen)
        return self.lab.set_up_for(player).scenario(case, self.verifier())

    def _offer_comparison(self, run: str) -> None:
        if self._is_tissue:
            label, sides = "Compare this run with v2 ›", {"left": "v2_fold", "right": run}
        else:
            label, sides = "Compare this run ›", {"lab": link_name(self.lab.folder), "right": run}
        st.page_link(page("compare", "Compare"), label=label, query_params=sides)

    def verifier(self) -> Verifier:
        """What is in the box at this moment. A callback may ask."""
        name = st.session_state.get("verifier_name", "").strip()
        if not name or RESERVED.fullmatch(name):
            name = "mine"
        return self.lab.versions.parse(name, self._box.text, ORIGIN, self._folder)

    def _show_box(self) -> bool:
        """The box, and beside it what is wrong with its text. Returns whether that can run."""
        writing, checking = st.columns([2, 1], gap="medium")
        with writing:
            self._box.show("Definition", rows=22, file_name="verifier.md", language="agent")
        with checking.container(gap="xsmall"):
            saving = st.container(gap="xsmall")  # above the remarks, so that it stays still as they change
            runnable = self._review()
            with saving:
                self._show_saving(runnable=runnable)
            with explaining():
                self._show_upload()
            say_skipped(self._damaged)
        return runnable

    def _show_start_menu(self) -> None:
        texts = {name: verifier.text for name, verifier in self._verifiers.items()}
        if not workspace().is_visitor:
            with suppress(LabError):
                texts[INSTALLED] = self.lab.versions.installed().text
        if texts:
            start = st.menu_button("Start from", list(texts), format_func=as_label, key=f"start_{self.lab.key}")
            if start:
                self._box.offer(texts[start])

    def _show_score(self, *, runnable: bool) -> None:
        mine = st.session_state.get(f"runnable_{self.lab.key}")
        if mine is None:
            return
        who = workspace().player_choice().who or "scripted"
        heading = st.container(horizontal=True, vertical_alignment="center")
        with heading:
            whose = f"These are the scores of {'the text below' if runnable else 'the last text that could run'}."
            if who == "scripted" and has_own_prose(self.lab, mine):
                say(f"{whose} {UNREAD}", "warning")
            else:
                say(whose, "neutral")
        versions = self.lab.versions.shipped().values()
        Scoreboard(self.lab, who).show_score(lambda: [*versions, mine], heading)

    def _say_whether_current(self) -> None:
        """Always one line, so that the box below does not move while someone types."""
        if not self.trial.source:
            return
        differences = self.trial.differences(scenario_now(self.scenario))
        if not differences and self.trial.is_scripted and has_own_prose(self.lab, self.verifier()):
            say(f"This run is of the text below. {UNREAD}", "warning")
        elif not differences:
            say("This run is of the text below.", "neutral")
        elif {"verifier", "agents"} & set(differences):
            say("This run is not of the text below.", "warning")
        else:
            say(f"This run is not of the present choices. It differs in: {', '.join(differences)}.", "warning")

    def _review(self) -> bool:
        try:
            definition = parse_definition(self._box.text, ORIGIN)
        except BadInput as error:
            say(error, "error")
            return False
        worker = self.lab.worker() if self.lab.manifest.worker else None
        remarks = review_verifier(self.lab.versions, definition, worker)
        if definition.checks and not (self._folder / definition.checks).is_file():
            advice = f"Put it in `{self.lab.versions.saved_in}/`"
            if workspace().is_visitor:
                advice = "A visitor cannot bring Python"
            remarks.insert(0, Remark("error", f"There is no {definition.checks}. {advice}."))
        for remark in remarks:
            say(remark.text, remark.level)
        if not remarks:
            say("Nothing to point out. Only a score shows what it misses.", "neutral")
        runnable = all(remark.level != "error" for remark in remarks)
        if runnable:
            self._tool_switches(definition)
        say("A scripted verifier follows its tools. For its prose to count, let a model play it.", "quiet")
        return runnable

    def _tool_switches(self, definition: AgentDefinition) -> None:
        tools = self.lab.tool_names()
        if len(tools) > MAX_SWITCHES:
            return
        listed = with_full_names(replace(definition, disallowed=()), tools).tools
        allowed = with_full_names(replace(definition, tools=("*",)), tools).tools or ()
        has = list(tools if listed is None else listed)
        wanted = has.copy()
        for tool in tools:
            in_text = tool in has and tool in allowed
            key = f"switch_{self.lab.key}_{tool}"
            if _switch(short_name(tool), key, in_text=in_text, disabled=tool not in allowed) != in_text:
                wanted = [other for other in wanted if other != tool] if in_text else [*wanted, tool]
        if wanted != has:
            with explaining():
                self._box.offer(with_tools(self._box.text, wanted), made_from=self._box.text)

    def _show_saving(self, *, runnable: bool) -> None:
        with st.container(horizontal=True, gap="xsmall"):
            st.text_input(
                "Name", "mine", max_chars=40, key="verifier_name", persist_state="session", label_visibility="collapsed"
            )
            st.button("Save", on_click=self._save, disabled=not runnable)
        problem = st.session_state.pop("save_problem", None)
        if isinstance(problem, NameTaken):
            say(f"{problem} Choose another name, or replace it.", "warning")
            st.button("Replace it", on_click=self._save, args=(st.session_state.verifier_name,))
        elif problem:
            say(problem, "error")

    def _save(self, may_replace: str | None = None) -> None:
        name = st.session_state.verifier_name
        try:
            saved = workspace().save_verifier(name, self._box.text, overwrite=name == may_replace, lab=self.lab)
            st.toast(as_label(f"Saved as {saved.name}. It is now on the Run page and the scoreboard."))
        except LabError as error:
            st.session_state.save_problem = error

    def _show_upload(self) -> None:
        file = upload_box("Or upload a definition", MAX_DEFINITION_BYTES, key="definition_file")
        if file and file.size > MAX_DEFINITION_BYTES:
            raise BadInput(f"{file.name} is larger than the limit of {size_in_words(MAX_DEFINITION_BYTES)}.")
        if file and file.file_id != st.session_state.get("upload_offered"):
            self._box.offer(decode_text(file.getvalue()))
            st.session_state.upload_offered = file.file_id
