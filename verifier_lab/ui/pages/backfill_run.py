"""One backfill: choose a placement and a fault, predict the ending, and run it."""

import streamlit as st

from verifier_lab.agents.player import Player
from verifier_lab.agents.scenario import Scenario
from verifier_lab.backfill import FAULTS, PLACEMENTS
from verifier_lab.backfill.lab import TAKES, placed
from verifier_lab.backfill.outcome import BackfillOutcome, outcome_of, settings_of
from verifier_lab.ui import links
from verifier_lab.ui.player_menu import why_not_live
from verifier_lab.ui.text import say
from verifier_lab.ui.visitor import workspace
from verifier_lab.ui.watching import Watched, hide_if_choices_changed, run_controls, show_run, watched

ENDINGS = {"mended": "Closes, all fresh", "stale": "Closes, some stale", "open": "Left open"}


def ending_of(outcome: BackfillOutcome) -> str:
    if not outcome.closed:
        return "open"
    return "stale" if outcome.stale else "mended"


def show() -> None:
    current = watched("backfill")
    with st.container(gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            placement = _choose("placement", PLACEMENTS, "none", width=270)
            fault = _choose("fault", FAULTS, "empty_result", width=190)
            bet_key = f"bet_{placement}_{fault}"
            seen = (placement, fault) in _cells_shown(current)
            st.segmented_control(
                "Your prediction",
                ENDINGS,
                format_func=ENDINGS.__getitem__,
                key=bet_key,
                label_visibility="collapsed",
                disabled=seen,
            )
            bet = _bet_made_in_time(current, bet_key, seen=seen)
            run_controls(current, "Run", _scenario)
            if not current.running:
                st.button("Replay", on_click=lambda: current.open(_closest()), help="The closest recorded run.")
        hide_if_choices_changed(current, _scenario)
        if current.source is None or current.is_hidden:
            _introduce(placement, fault)
        else:
            _answer_bet(current, {"placement": placement, "fault": fault}, bet)
        show_run(current, _closest())


def _scenario(_: Player) -> Scenario:
    return placed(st.session_state.placement, st.session_state.fault)


def _closest() -> str:
    def likeness(name: str) -> tuple[bool, bool]:
        _, placement, fault = TAKES[name]
        return placement == st.session_state.placement, fault == st.session_state.fault

    return max(TAKES, key=likeness)


def _cells_shown(current: Watched) -> set[tuple[object, object]]:
    """Each placement and fault whose run this browser has had on screen."""
    shown: set[tuple[object, object]] = st.session_state.setdefault("backfills_shown", set())
    if current.source:
        with current.recording() as recording:
            shown.add((str(settings_of(recording).get("placement")), str(settings_of(recording).get("fault"))))
    return shown


def _bet_made_in_time(current: Watched, key: str, *, seen: bool) -> str | None:
    """The prediction that stood when its run was first shown. A later click earns nothing."""
    bets: dict[str, str | None] = st.session_state.setdefault("backfill_bets", {})
    if not seen:
        return None
    return bets.setdefault(key, None if current.from_link else st.session_state[key])


def _choose(name: str, options: dict[str, str], default: str, width: int) -> str:
    label = name.capitalize()
    look = {"format_func": f"{label}: {{}}".format, "label_visibility": "collapsed", "width": width}
    return links.choice(st.selectbox, name, label, options, default, **look)


def _introduce(placement: str, fault: str) -> None:
    st.header("Where should the check live?", anchor=False)
    say(
        "A worker must rebuild a table of orders. The table has one partition, or slice, for each day. "
        "The worker tells its supervisor “all green”. May the supervisor close the job?",
        "lead",
    )
    with st.container(border=True):
        say(f"The fault. {FAULTS[fault]}", "lead")
        say(f"The check. {PLACEMENTS[placement]}", "lead")
    say("Predict the ending above, then press Run. The outcome is read from the database, not from any agent.", "lead")
    off = why_not_live()
    if off and workspace().player_choice().who == "scripted":
        say(f"{off} Scripted agents use the real tools on a real SQLite database.", "quiet")


def _answer_bet(current: Watched, chosen: dict[str, str], bet: str | None) -> None:
    with current.recording() as recording:
        if not chosen.items() <= settings_of(recording).items():
            return
        say(f"{FAULTS[chosen['fault']]} {PLACEMENTS[chosen['placement']]}", "quiet")
        if bet and not recording.running and not recording.fault:
            ending = ending_of(outcome_of(recording))
            answer = "That is what happened." if ending == bet else f"What happened: {ENDINGS[ending].lower()}."
            say(f"You predicted: {ENDINGS[bet].lower()}. {answer}", "success" if ending == bet else "error")
