"""The run that a page shows: in progress, saved or recorded. The address names it, so a reload finds it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import msgspec
import streamlit as st

from verifier_lab.agents.player import Player
from verifier_lab.agents.recording import Recording
from verifier_lab.agents.runs import Run
from verifier_lab.agents.scenario import Scenario
from verifier_lab.board.drawing import draw
from verifier_lab.errors import LabError
from verifier_lab.labs import Lab
from verifier_lab.labs.replaying import summarize
from verifier_lab.ui import links
from verifier_lab.ui.board import show_view
from verifier_lab.ui.export_form import offer_export
from verifier_lab.ui.player_menu import cost_note, expected_player, settled_choice
from verifier_lab.ui.run_menu import find_run, offer_removal
from verifier_lab.ui.text import as_label, say
from verifier_lab.ui.visitor import taking_turns, workspace
from verifier_lab.views.exporting import export_run

REFRESH_S = 0.3
QUICK_RUN_S = 1.0  # an unpaced run ends within this, and then needs no refresh at all
SETTINGS = {"truth": "slide", "report": "wording of the report"}  # those whose names would not be understood

MakeScenario = Callable[[Player], Scenario]  # called at the click, with whoever will play

# The last run with a model that each page started. A browser that arrives later finds it here, and can stop it.
_live_runs: dict[tuple[Path, str], Run] = {}


@dataclass
class Watched:
    """`slot` keeps apart the runs of different tabs, in the session and in the address."""

    slot: str
    page: tuple[Path, str]  # whose it is, and in which slot of which lab
    lab: Lab
    source: Run | Recording | None = None
    link: str | None = None
    from_link: bool = False
    showing: int = 0  # counts up, so that replaying the same run again resets its player
    error: str | None = None
    was_running: bool = False  # when this drawing began. If it ends midway, the controls above are out of date
    is_asked_for: bool = True  # just now, by a click or a link
    choices_when_shown: Scenario | None = None  # what the controls said when it was put on the screen
    is_hidden: bool = False  # because they have changed since

    @property
    def running(self) -> bool:
        return isinstance(self.source, Run) and not self.source.done

    @property
    def is_shown(self) -> bool:
        return self.source is not None and not self.is_hidden

    @property
    def is_scripted(self) -> bool:
        with self.recording() as recording:
            return recording.opening is not None and recording.opening.source == "scripted"

    @taking_turns()
    def start(self, make_scenario: MakeScenario, stated_cost: str) -> None:
        if self.running:
            return
        try:
            choice = settled_choice()
            if cost_note(choice) not in ("", stated_cost):  # another tab may have changed the player
                raise LabError("Nothing was started, because the cost has changed. Read the button, and press again.")
            player = workspace().player(choice)
            run = workspace().start(make_scenario(player), player)
        except LabError as error:
            self.error = str(error)
            return
        self.watch(run, run.id)
        if case := run.scenario.settings.get("case"):
            self.lab.score_sheet.note_opened(case)
        if player.uses_a_model:
            _live_runs[self.page] = run
        if workspace().is_visitor:
            run.wait(QUICK_RUN_S)

    def open(self, name: str) -> None:
        """Show the recorded run of this name, or this user's run of this id."""
        try:
            self.watch(find_run(name), name)
        except LabError as error:
            self.error = str(error)

    def close(self) -> None:
        self.watch(None, None)

    def show_again(self) -> None:
        self.is_asked_for, self.is_hidden = True, False

    def watch(self, source: Run | Recording | None, link: str | None) -> None:
        # A run that nobody is watching must not go on spending. Two clicks at once both bring the same run.
        if isinstance(self.source, Run) and self.source is not source:
            self.source.stop()
        self.source, self.link, self.from_link = source, link, False
        self.showing += 1
        self.show_again()
        st.query_params.pop("step", None)

    @contextmanager
    def recording(self) -> Iterator[Recording]:
        assert self.source is not None
        if isinstance(self.source, Run):
            with self.source.paused() as recording:
                yield recording
        else:
            yield self.source

    def differences(self, now: Scenario | None) -> list[str]:
        """In what this run differs from `now`, which is None if the present choices cannot run."""
        if now is None:
            return ["verifier"]
        with self.recording() as recording:
            then = recording.opening
        if then is None:
            return ["how it was started"]
        settings = msgspec.json.decode(msgspec.json.encode(now.settings))  # as a trace holds them
        settings.pop("verifier", None)  # its text counts, and not its name
        found = [SETTINGS.get(name, name) for name in settings if then.settings.get(name) != settings[name]]
        for agent in now.agents:
            if then.agents.get(agent.name) != agent.to_markdown():
                found.append("verifier" if agent.name == now.verifier else "agents")
        if not found and not now.agents and then.request != now.request:  # the request names the settings too
            found.append("question")
        if not found and isinstance(self.source, Run) and self.source.scenario.workplace.files != now.workplace.files:
            found.append("files")
        return list(dict.fromkeys(found))


def scenario_now(make_scenario: MakeScenario) -> Scenario | None:
    """What a click would start, if it can start anything."""
    try:
        return make_scenario(expected_player())
    except LabError:
        return None


def watched(slot: str, lab: Lab) -> Watched:
    """Each lab has its own run in a slot."""
    key = f"watched_{slot}_{lab.folder}"
    if key not in st.session_state:
        st.session_state[key] = fresh = Watched(slot, (workspace().folder, key), lab)
        if name := st.query_params.get(slot):
            try:
                fresh.source = find_run(name)
                fresh.link = name
                fresh.from_link = True
            except LabError as error:
                links.add_note(f"The link's run could not be opened. {error}")
    current: Watched = st.session_state[key]
    live = _live_runs.get(current.page)
    if live and not live.done and not current.running:
        current.watch(live, live.id)
    current.was_running = current.running
    links.publish(slot, None if current.is_hidden else current.link)
    return current


def hide_if_choices_changed(current: Watched, make_scenario: MakeScenario) -> None:
    """When a choice changes, the result is hidden. One that is asked for is shown, and says how it differs."""
    if current.source is None:
        return
    now = scenario_now(make_scenario)
    if current.is_asked_for or current.was_running:
        current.choices_when_shown, current.is_asked_for = now, False
    differences = ", ".join(current.differences(now))
    current.is_hidden = bool(differences) and now != current.choices_when_shown
    links.publish(current.slot, None if current.is_hidden else current.link)
    if current.is_hidden:
        with st.container(horizontal=True, vertical_alignment="center"):
            say(f"Not run yet with these choices. The last run differs in: {differences}.", width="content")
            st.button("Show the last run", on_click=current.show_again)
    elif differences:
        say(f"The run below is not of your present choices. It differs in: {differences}.", "warning")


def show_other_live_runs(shown: object = None) -> None:
    """A run that may be spending money can be stopped wherever it was started."""

    def notice(run: Run) -> None:
        if run.done:
            st.rerun()
        with st.container(horizontal=True, vertical_alignment="center"):
            say("A live run that was started on another page is still going.", "warning", width="content")
            st.button("Stop", on_click=run.stop, key=f"stop_{run.id}")

    for (owner, _), run in list(_live_runs.items()):
        if owner == workspace().folder and run is not shown and not run.done:
            st.fragment(notice, run_every=1)(run)


def show_run(current: Watched, fallback: str | None) -> None:
    """The lanes, filling as the run goes. If it failed, offer the recorded run named `fallback`."""
    if current.error:
        say(current.error, "error")
        current.error = None
    show_other_live_runs(current.source)
    if not current.is_shown:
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
        offer_removal(current.link or "", current.close)


def run_button(current: Watched, label: str, make_scenario: MakeScenario) -> None:
    """Stop is a second button, beside the first and not in its place, or a double click would press it."""
    cost = cost_note(workspace().player_choice())
    start = partial(current.start, make_scenario, cost)
    st.button(
        as_label(label + cost), type="primary", on_click=start, disabled=current.running, key=f"{current.slot}_start"
    )
    run = current.source
    if isinstance(run, Run) and not run.done:
        st.button("Stop", on_click=run.stop, key=f"stop_{run.id}")
