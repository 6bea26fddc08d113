"""Any two runs side by side. It opens on v1 against v2."""

from functools import partial

import streamlit as st
from msgspec.structs import replace

from verifier_lab.agents.recording import Recording
from verifier_lab.board.comparing import compare
from verifier_lab.labs.replaying import summarize
from verifier_lab.ui import links
from verifier_lab.ui.board import show_view
from verifier_lab.ui.export_form import offer_export
from verifier_lab.ui.navigation import page
from verifier_lab.ui.run_menu import finished_run, run_titles, told_apart, upload_titles
from verifier_lab.ui.text import explaining, say
from verifier_lab.views.exporting import export_comparison

MAX_PAIRS = 3_000  # sent to the browser; an export has them all


def show() -> None:
    notes = st.empty()
    show_comparison(run_titles(), "v1_fold", "v2_fold", "", "v1 vs v2")
    links.show_notes(notes)


def show_comparison(titles: dict[str, str], left: str, right: str, link_name: str, reset_label: str) -> None:
    """`titles` are the runs to choose from, beside the user's uploads. It starts with `left` and `right`."""
    titles = told_apart(titles | upload_titles())
    at_first = {f"left_{link_name}": left, f"right_{link_name}": right}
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
    st.page_link(page("traces", "Open a trace"), label="To compare a trace of your own, upload it first ›")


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
