"""The run panel of any lab: choose a verifier and a case, press one button, and watch the lanes."""

from collections.abc import Callable, Mapping
from typing import ClassVar

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from verifier_lab.agents.player import Player
from verifier_lab.agents.scenario import Scenario
from verifier_lab.board.comparing import difference
from verifier_lab.labs import Lab
from verifier_lab.ui import links
from verifier_lab.ui.board import show_view
from verifier_lab.ui.player_menu import expected_player, player_menu, why_not_live
from verifier_lab.ui.run_menu import own_titles, recorded_titles, told_apart
from verifier_lab.ui.text import as_label, explaining, say
from verifier_lab.ui.unread_prose import has_own_prose, say_prose_was_unread
from verifier_lab.ui.verifier_menu import VerifierMenu
from verifier_lab.ui.visitor import workspace
from verifier_lab.ui.watching import hide_if_choices_changed, run_button, scenario_now, show_run, watched

MAX_OWN_RUNS = 20  # Compare lists more


class RunPanel:
    """A lab with choices of its own replaces the public methods under `show`."""

    verifier_titles: ClassVar[Mapping[str, str]] = {}

    def __init__(self, lab: Lab) -> None:
        self.lab = lab
        self.verifiers = VerifierMenu(lab, self.verifier_titles)
        self.current = watched("run", lab)

    def show(self) -> None:
        recorded = recorded_titles(self.lab)
        with st.container(gap="xsmall"):
            with controls_row():
                self.show_choices()
                run_button(self.current, self.button_label(), self.scenario)
                with menus_row():
                    self.show_options()
                    player_menu()
                    self._offer_replays(recorded)
            if self.has_verifier():
                self.verifiers.show_warnings()
            hide_if_choices_changed(self.current, self.scenario)
            if self.current.is_shown:
                self.comment_on_run()
            show_run(self.current, self.closest_replay(recorded) if recorded else None)
            if not self.current.is_shown:
                self.introduce()
            self._show_details()

    def introduce(self) -> None:
        say(self.lab.manifest.about, "lead")
        say("Choose a verifier and a case, and run them. Does the verifier judge the work rightly?", "lead")
        say_who_plays()

    def button_label(self) -> str:
        return "Run both agents" if self.lab.manifest.worker else "Run the verifier"

    def has_verifier(self) -> bool:
        return True

    def show_choices(self) -> None:
        self.verifiers.show()
        show_case_menu(self.lab)

    def show_options(self) -> None:
        """Choices that few people need."""

    def scenario(self, player: Player) -> Scenario:
        """It reads the controls and the files when it is called, which is at the click."""
        case = self.lab.case(chosen_case_id(self.lab))
        return self.lab.set_up_for(player).scenario(case, self.verifiers.chosen())

    def comment_on_run(self) -> None:
        if not (self.has_verifier() and self.current.is_scripted):
            return
        is_of_this_verifier = "verifier" not in self.current.differences(scenario_now(self.scenario))
        if is_of_this_verifier and has_own_prose(self.lab, self.verifiers.chosen()):
            say_prose_was_unread(self.verifiers.title(self.verifiers.chosen_name()))

    def closest_replay(self, recorded: dict[str, str]) -> str:
        chosen = {self.verifiers.chosen_name(), chosen_case_id(self.lab)}
        return max(recorded, key=lambda name: len(chosen & set(recorded[name].split())))

    def show_request(self) -> None:
        st.code(self.scenario(expected_player()).request, None, wrap_lines=True)

    def _offer_replays(self, recorded: dict[str, str]) -> None:
        titles = told_apart(own_titles(self.lab, MAX_OWN_RUNS) | recorded)
        if not titles or self.current.running:
            return
        if picked := st.menu_button("Replay", list(titles), format_func=lambda name: as_label(titles[name])):
            self.current.open(picked)
            st.rerun()

    def _show_details(self) -> None:
        if self.has_verifier():
            _show_on_demand("How the verifiers' files differ", self._show_definitions)
        _show_on_demand("What the agents are asked", self.show_request)
        self.verifiers.show_installation()

    def _show_definitions(self) -> None:
        """The first version against the chosen one, or against the second if the first is chosen."""
        other = self.verifiers.chosen()
        first, *others = list(self.verifiers.stored.values()) or [other]
        if other.name == first.name and others:
            other = others[0]
        titles = self.verifiers.title(first.name), self.verifiers.title(other.name)
        show_view(difference(first.text, other.text, titles), "definitions")


def controls_row() -> DeltaGenerator:
    return st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="run_controls")


def menus_row() -> DeltaGenerator:
    """The end of the row of controls. app.css keeps it quiet, so that one button stands out."""
    return st.container(horizontal=True, horizontal_alignment="right", gap=None, key="run_menus")


def _show_on_demand(title: str, show: Callable[[], None]) -> None:
    """A block of code makes the browser load a highlighter, which would slow every visit by a third."""
    expander = st.expander(title, key=title, on_change="rerun")
    if expander.open:
        with expander, explaining():
            show()


def say_who_plays() -> None:
    if workspace().player_choice().who == "scripted":
        other = why_not_live() if workspace().is_visitor else "To bring a model, press Played by."
        say(f"Scripts play the agents, with the real tools. {other}", "quiet")
    elif not expected_player().uses_a_model:
        say("Your own model has no name yet. Press Played by, and then Connect.", "quiet")


def show_case_menu(lab: Lab, first: str | None = None) -> None:
    """`first` is offered before the lab's own cases."""
    ids = [*filter(None, [first]), *(case.id for case in lab.cases())]
    look = {"format_func": "Case: {}".format, "label_visibility": "collapsed", "width": 220}
    links.choice(st.selectbox, "case", "Case", ids, ids[0], key=f"case_{lab.key}", **look)


def chosen_case_id(lab: Lab) -> str:
    return str(st.session_state[f"case_{lab.key}"])
