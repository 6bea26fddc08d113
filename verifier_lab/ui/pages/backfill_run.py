"""One backfill: choose a placement and a fault, predict the ending, and run it."""

from typing import Any

import streamlit as st

from verifier_lab.agents.player import Player
from verifier_lab.agents.scenario import Scenario
from verifier_lab.backfill import FAULTS, PLACEMENTS
from verifier_lab.backfill.lab import PLACEMENT, TAKES, placed
from verifier_lab.backfill.options import FAULT_TITLES, TITLES
from verifier_lab.backfill.outcome import BackfillOutcome, outcome_of, settings_of
from verifier_lab.ui import links
from verifier_lab.ui.run_panel import RunPanel, say_who_plays
from verifier_lab.ui.text import say

ENDINGS = {"mended": "Closes, all fresh", "stale": "Closes, some stale", "open": "Left open"}

Cell = tuple[object, ...]  # the placement, the fault and, in the one placement that has one, the verifier


class BackfillPanel(RunPanel):
    def introduce(self) -> None:
        st.header("Where should the check live?", anchor=False)
        say(
            "A worker must rebuild a table of orders. The table has one partition, or slice, for each day. "
            "The worker tells its supervisor “all green”. May the supervisor close the job?",
            "lead",
        )
        with st.container(border=True):
            say(f"The fault. {FAULTS[st.session_state.fault]}", "lead")
            say(f"The check. {PLACEMENTS[st.session_state.placement]}", "lead")
        say("Predict the ending above, then press Run. The outcome is read from the database, not from any agent.")
        say_who_plays()

    def button_label(self) -> str:
        return "Run"

    def has_verifier(self) -> bool:
        return bool(st.session_state.placement == PLACEMENT)

    def show_choices(self) -> None:
        _choose("placement", "Check", {name: TITLES[name] for name in PLACEMENTS}, "none", width=250)
        if self.has_verifier():
            self.verifiers.show()
        _choose("fault", "Fault", FAULT_TITLES, "empty_result", width=190)
        bets: dict[Cell, str | None] = st.session_state.setdefault("backfill_bets", {})
        key = f"bet_{self._chosen_cell()}"
        if self.current.source:  # the prediction that stands when a run is first shown counts, and no later one
            shown = self._shown_cell()
            bets.setdefault(shown, None if self.current.from_link else st.session_state.get(f"bet_{shown}"))
        look: dict[str, Any] = {"format_func": ENDINGS.get, "label_visibility": "collapsed"}
        st.segmented_control(
            "Your prediction", ENDINGS, key=key, disabled=self._chosen_cell() in bets, wrap=True, **look
        )

    def scenario(self, player: Player) -> Scenario:
        if self.has_verifier():
            return self.lab.scenario(self.lab.case(st.session_state.fault), self.verifiers.chosen())
        return placed(st.session_state.placement, st.session_state.fault)

    def comment_on_run(self) -> None:
        super().comment_on_run()
        if self._shown_cell() != self._chosen_cell():
            return
        say(f"{FAULTS[st.session_state.fault]} {PLACEMENTS[st.session_state.placement]}", "quiet")
        bet = st.session_state.backfill_bets[self._chosen_cell()]
        with self.current.recording() as recording:
            if bet and not recording.running and not recording.fault:
                ending = _ending_of(outcome_of(recording))
                answer = "That is what happened." if ending == bet else f"What happened: {ENDINGS[ending].lower()}."
                say(f"You predicted: {ENDINGS[bet].lower()}. {answer}", "neutral")

    def closest_replay(self, recorded: dict[str, str]) -> str:
        def likeness(name: str) -> tuple[bool, bool]:
            _, placement, fault = TAKES[name.rpartition("/")[2]]
            return placement == st.session_state.placement, fault == st.session_state.fault

        return max(recorded, key=likeness)

    def _chosen_cell(self) -> Cell:
        verifier = self.verifiers.chosen_name() if self.has_verifier() else None
        return st.session_state.placement, st.session_state.fault, verifier

    def _shown_cell(self) -> Cell:
        with self.current.recording() as recording:
            settings = settings_of(recording)
        # The link may name anyone's trace, whose settings need not be text.
        return tuple(str(settings[name]) if name in settings else None for name in ("placement", "fault", "verifier"))


def _ending_of(outcome: BackfillOutcome) -> str:
    if not outcome.closed:
        return "open"
    return "stale" if outcome.stale else "mended"


def _choose(name: str, label: str, titles: dict[str, str], default: str, width: int) -> None:
    look = {"format_func": lambda option: f"{label}: {titles[option]}", "label_visibility": "collapsed", "width": width}
    links.choice(st.selectbox, name, label, titles, default, **look)
