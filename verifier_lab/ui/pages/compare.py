"""Two runs of the chosen lab, side by side. It opens on the first two that were recorded."""

from contextlib import suppress
from functools import partial

import streamlit as st
from msgspec.structs import replace

from verifier_lab.agents.recording import Recording
from verifier_lab.board.comparing import compare
from verifier_lab.errors import LabError
from verifier_lab.labs import Lab
from verifier_lab.labs.replaying import summarize
from verifier_lab.ui import links
from verifier_lab.ui.board import show_view
from verifier_lab.ui.export_form import offer_export
from verifier_lab.ui.lab_menu import chosen_lab
from verifier_lab.ui.navigation import page
from verifier_lab.ui.run_menu import (
    find_run,
    finished_run,
    own_titles,
    recorded_titles,
    say_what_is_not_listed,
    told_apart,
    upload_titles,
)
from verifier_lab.ui.text import explaining, say
from verifier_lab.ui.visitor import is_the_courses
from verifier_lab.views.exporting import export_comparison

MAX_PAIRS = 3_000  # sent to the browser; an export has them all


def show() -> None:
    lab = chosen_lab()
    if lab is None:
        return
    notes = st.empty()
    say_what_is_not_listed()
    others, recorded = own_titles(lab) | upload_titles(), recorded_titles(lab)
    # The user's own are listed newest first, and the older one goes on the left.
    first_two = [*recorded, *reversed(list(others)[:2])][:2]
    if len(first_two) < 2:
        say("There is nothing to compare yet. Make two runs on the Run page.", "lead")
    else:
        titles = others | recorded
        _show_choices(lab, told_apart(titles | _linked_from_elsewhere(titles)), *first_two)
    st.page_link(page("traces", "Open a trace"), label="To compare a trace of your own, upload it first ›")
    links.show_notes(notes)


def _linked_from_elsewhere(listed: dict[str, str]) -> dict[str, str]:
    """A link may name a run of another lab."""
    titles = {}
    for name in (st.query_params.get("left"), st.query_params.get("right")):
        if name and name not in listed:
            with suppress(LabError):  # the menu then falls back, with a note
                find_run(name)
                titles[name] = f"From the link: {name}"
    return titles


def _show_choices(lab: Lab, titles: dict[str, str], left: str, right: str) -> None:
    """It starts with `left` and `right`."""
    reset_label = "v1 vs v2" if is_the_courses(lab) else "Reset"
    at_first = {f"left_{lab.key}": left, f"right_{lab.key}": right}
    reset, *columns = st.columns([1, 5, 5], gap="xsmall")
    reset.button(reset_label, on_click=st.session_state.update, args=(at_first,), width="stretch")
    recordings = []
    for column, side, (key, default) in zip(columns, ("left", "right"), at_first.items(), strict=True):
        with column, explaining():
            look = {"format_func": titles.get, "label_visibility": "collapsed"}
            name = links.choice(st.selectbox, side, f"Run on the {side}", titles, default, key=key, **look)
            recordings.append(_open(name, side))
    if len(recordings) == 2:
        _show_both(*recordings)


def _open(name: str, side: str) -> Recording:
    """A run is read once, and kept until another is chosen for its side."""
    if name not in st.session_state.get(f"opened_{side}", {}):
        st.session_state[f"opened_{side}"] = {name: finished_run(name)}
    recording: Recording = st.session_state[f"opened_{side}"][name]
    return recording


def _show_both(left: Recording, right: Recording) -> None:
    comparison = compare((left, summarize(left)), (right, summarize(right)))
    room, lanes = MAX_PAIRS, []
    for lane in comparison.lanes:
        lanes.append(replace(lane, pairs=lane.pairs[:room]))
        room -= len(lanes[-1].pairs)
    total = sum(len(lane.pairs) for lane in comparison.lanes)
    if total > MAX_PAIRS:
        say(f"The first {MAX_PAIRS:,} of {total:,} steps are shown. The export has them all.", "warning")
    show_view(replace(comparison, lanes=lanes), "comparison")
    offer_export(partial(export_comparison, left=left, right=right), "comparison.html", "comparison")
