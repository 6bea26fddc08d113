"""The run that a page shows: in progress, saved or recorded. The address names it, so a reload finds it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import streamlit as st

from verifier_lab.agents.player import Player
from verifier_lab.agents.recording import Recording
from verifier_lab.agents.runs import Run
from verifier_lab.agents.scenario import Scenario
from verifier_lab.board.drawing import draw
from verifier_lab.errors import LabError
from verifier_lab.labs.finding import summarize
from verifier_lab.ui import links
from verifier_lab.ui.board import show_view
from verifier_lab.ui.export_form import offer_export
from verifier_lab.ui.player_menu import player_menu, settled_choice
from verifier_lab.ui.run_menu import find_run
from verifier_lab.ui.text import say
from verifier_lab.ui.visitor import taking_turns, workspace
from verifier_lab.views.exporting import export_run

REFRESH_S = 0.3
QUICK_RUN_S = 1.0  # an unpaced run ends within this, and then needs no refresh at all

MakeScenario = Callable[[Player], Scenario]  # called at the click, with whoever will play


@dataclass
class Watched:
    """`slot` keeps apart the runs of different tabs, in the session and in the address."""

    slot: str
    source: Run | Recording | None = None
    link: str | None = None
    from_link: bool = False
    showing: int = 0  # counts up, so that replaying the same run again resets its player
    error: str | None = None
    was_running: bool = False  # when this drawing began. If it ends midway, the controls above are out of date

    @property
    def running(self) -> bool:
        return isinstance(self.source, Run) and not self.source.done

    @taking_turns()
    def start(self, make_scenario: MakeScenario) -> None:
        if self.running:
            return
        try:
            player = workspace().player(settled_choice())
            run = workspace().start(make_scenario(player), player)
        except LabError as error:
            self.error = str(error)
            return
        self._set(run, run.id)
        if workspace().is_visitor:
            run.wait(QUICK_RUN_S)

    def open(self, name: str) -> None:
        """Show the recorded run of this name, or this user's run of this id."""
        try:
            self._set(find_run(name), name)
        except LabError as error:
            self.error = str(error)

    def close(self) -> None:
        self._set(None, None)

    def _set(self, source: Run | Recording | None, link: str | None) -> None:
        # A run that nobody is watching must not go on spending. Two clicks at once both bring the same run.
        if isinstance(self.source, Run) and self.source is not source:
            self.source.stop()
        self.source, self.link, self.from_link = source, link, False
        self.showing += 1
        st.query_params.pop("step", None)

    @contextmanager
    def recording(self) -> Iterator[Recording]:
        assert self.source is not None
        if isinstance(self.source, Run):
            with self.source.paused() as recording:
                yield recording
        else:
            yield self.source


def watched(slot: str, link_name: str = "") -> Watched:
    """Each lab has its own run in a slot."""
    key = f"watched_{slot}_{link_name}"
    if key not in st.session_state:
        st.session_state[key] = fresh = Watched(slot)
        if name := st.query_params.get(slot):
            try:
                fresh.source, fresh.link, fresh.from_link = find_run(name), name, True
            except LabError as error:
                links.add_note(f"The link's run could not be opened. {error}")
    current: Watched = st.session_state[key]
    current.was_running = current.running
    links.publish(slot, current.link)
    return current


def show_run(current: Watched, fallback: str | None) -> None:
    """The lanes, filling as the run goes. If it failed, offer the recorded run named `fallback`."""
    if current.error:
        say(current.error, "error")
        current.error = None
    if workspace().runs_that_would_go():
        say("A visitor can keep no more runs. Another will replace your oldest: export that first.", "warning")
    if current.source is None:
        return
    was_running = current.was_running

    @st.fragment(run_every=REFRESH_S if was_running else None)
    def lanes() -> None:
        if was_running and not current.running:
            st.rerun()
        with current.recording() as recording:
            board = draw(recording, summarize(recording))
        show_view(board, f"{current.slot}_{current.showing}", linked=True, resume=current.from_link)

    lanes()
    if was_running:
        return
    if isinstance(current.source, Run) and current.source.save_error:
        say(current.source.save_error, "error")
    with current.recording() as recording, st.container(horizontal=True):
        if recording.fault and fallback:
            st.button("Replay a recorded run instead", on_click=current.open, args=(fallback,), type="primary")
        offer_export(partial(export_run, recording=recording), "run.html", current.slot)


def run_button(current: Watched, label: str, make_scenario: MakeScenario) -> None:
    """Stop is a second button, beside the first and not in its place, or a double click would press it."""
    start = partial(current.start, make_scenario)
    st.button(label, type="primary", on_click=start, disabled=current.running, key=f"{current.slot}_start")
    run = current.source
    if isinstance(run, Run) and not run.done:
        st.button("Stop", on_click=run.stop, key=f"stop_{run.id}")


def run_controls(current: Watched, label: str, make_scenario: MakeScenario) -> None:
    run_button(current, label, make_scenario)
    player_menu()
