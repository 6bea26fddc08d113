"""The run panel of any lab: choose a case and a verifier, run both agents, and watch their lanes."""

from collections.abc import Callable
from contextlib import suppress

import streamlit as st

from verifier_lab.agents.player import Player
from verifier_lab.agents.scenario import Scenario
from verifier_lab.board.comparing import difference
from verifier_lab.errors import LabError
from verifier_lab.labs import Case, Lab
from verifier_lab.labs.verifiers import Verifier
from verifier_lab.ui import links
from verifier_lab.ui.board import show_view
from verifier_lab.ui.player_menu import expected_player
from verifier_lab.ui.run_menu import own_titles, recorded_titles, told_apart
from verifier_lab.ui.text import as_label, explaining, say
from verifier_lab.ui.verifier_menu import VerifierMenu
from verifier_lab.ui.watching import hide_if_choices_changed, run_controls, show_run, watched

MAX_OWN_RUNS = 20  # Compare lists more


class RunPanel:
    """A page with controls of its own, such as the tissue lab's sidebar, replaces the methods under `show`."""

    def __init__(self, lab: Lab, link_name: str, verifiers: VerifierMenu) -> None:
        """`link_name` is the lab's name in a link to /labs. On the course's own pages it is empty."""
        self.lab, self.link_name, self.verifiers = lab, link_name, verifiers

    def show(self) -> None:
        self.current = watched("run", self.link_name)
        recorded = recorded_titles(self.lab, self.link_name)
        with st.container(gap="xsmall"):
            with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
                self.show_choices()
                label = "Run both agents" if self.lab.manifest.worker else "Run the verifier"
                run_controls(self.current, label, self.scenario)
                if not self.current.running:
                    self._offer_replays(recorded)
            self.show_warnings()
            hide_if_choices_changed(self.current, self.scenario)
            show_run(self.current, self.closest_replay(recorded) if recorded else None)
            if self.current.source is None or self.current.is_hidden:
                self.introduce()
        with suppress(LabError):  # the verifier's warnings have said why
            self._show_definitions()
            self.show_request()

    def introduce(self) -> None:
        say("Choose a case and a verifier, then run them. Does the verifier judge the work rightly?", "lead")

    def show_choices(self) -> None:
        show_case_menu(self.lab)
        self.verifiers.show(st.segmented_control, required=True, label_visibility="collapsed")

    def show_warnings(self) -> None:
        self.verifiers.show_warnings()

    def scenario(self, player: Player) -> Scenario:
        """It reads the controls and the files when it is called, which is at the click."""
        return scenario_on_chosen_case(self.lab, self.verifiers.chosen(), player)

    def closest_replay(self, recorded: dict[str, str]) -> str:
        chosen = {self.verifiers.chosen_name(), chosen_case(self.lab).id}
        return max(recorded, key=lambda name: len(chosen & set(recorded[name].split())))

    def show_request(self) -> None:
        self.show_on_demand("The request", lambda: [self.scenario(expected_player()).request])

    def show_on_demand(self, title: str, texts: Callable[[], list[str]]) -> None:
        """A block of code makes the browser load a highlighter, which would slow every visit by a third."""
        expander = st.expander(title, key=f"request_{self.link_name}", on_change="rerun")
        if expander.open:
            with expander, explaining():
                for text in texts():
                    st.code(text, None, wrap_lines=True)

    def _offer_replays(self, recorded: dict[str, str]) -> None:
        def replay_closest() -> None:
            self.current.open(self.closest_replay(recorded))

        if recorded:
            st.button("Replay a recorded run (no model)", on_click=replay_closest)
        titles = told_apart(own_titles(self.lab, MAX_OWN_RUNS) | recorded)
        if not titles:
            return
        label = "Others" if recorded else "Earlier runs"
        picked = st.menu_button(label, list(titles), format_func=lambda name: as_label(titles[name]))
        if picked:
            self.current.open(picked)
            st.rerun()

    def _show_definitions(self) -> None:
        """The first version against the chosen one, or against the second if the first is chosen."""
        other = self.verifiers.chosen()
        first, *others = list(self.verifiers.stored.values()) or [other]
        if other.name == first.name and others:
            other = others[0]
        titles = self.verifiers.title(first.name), self.verifiers.title(other.name)
        with st.expander("The two definitions, and how they differ", expanded=True):
            show_view(difference(first.text, other.text, titles), "definitions")


def show_case_menu(lab: Lab) -> None:
    ids = [case.id for case in lab.cases()]
    look = {"format_func": "Case: {}".format, "label_visibility": "collapsed", "width": 240}
    links.choice(st.selectbox, "case", "Case", ids, ids[0], key=f"case_{lab.key}", **look)


def chosen_case(lab: Lab) -> Case:
    return lab.case(st.session_state[f"case_{lab.key}"])


def scenario_on_chosen_case(lab: Lab, verifier: Verifier, player: Player) -> Scenario:
    return lab.set_up_for(player).scenario(chosen_case(lab), verifier)
