"""Any two runs side by side. It opens on v1 against v2."""

from functools import partial

import streamlit as st
from msgspec.structs import replace

from verifier_lab.agents.recording import Recording
from verifier_lab.board.comparing import compare
from verifier_lab.labs.finding import summarize
from verifier_lab.ui import links
from verifier_lab.ui.board import show_view
from verifier_lab.ui.export_form import offer_export
from verifier_lab.ui.run_menu import open_run, run_titles
from verifier_lab.ui.text import explaining, say
from verifier_lab.views.exporting import export_comparison

DEFAULTS = {"left": "v1_fold", "right": "v2_fold"}
MAX_PAIRS = 3_000  # sent to the browser; an export has them all


def show() -> None:
    show_comparison(run_titles(), DEFAULTS)


def show_comparison(titles: dict[str, str], defaults: dict[str, str], key_prefix: str = "") -> None:
    notes = st.empty()
    reset, *columns = st.columns([1, 5, 5], gap="xsmall")
    at_first = {key_prefix + side: name for side, name in defaults.items()}
    reset.button(
        "Reset" if key_prefix else "v1 vs v2", on_click=st.session_state.update, args=(at_first,), width="stretch"
    )
    recordings: list[Recording | None] = []
    for column, (side, default) in zip(columns, defaults.items(), strict=True):
        with column, explaining():
            key = links.restore_choice(side, titles, default, key=key_prefix + side)
            name = links.control(
                st.selectbox,
                f"Run on the {side}",
                titles,
                format_func=titles.__getitem__,
                key=key,
                label_visibility="collapsed",
            )
            recordings.append(open_run(links.publish(side, name, default, key=key), key))
    links.show_notes(notes)
    if len(opened := [each for each in recordings if each]) < 2:
        return
    left, right = opened
    comparison = compare((left, summarize(left)), (right, summarize(right)))
    total, room, lanes = sum(len(lane.pairs) for lane in comparison.lanes), MAX_PAIRS, []
    for lane in comparison.lanes:
        lanes.append(replace(lane, pairs=lane.pairs[:room]))
        room -= len(lanes[-1].pairs)
    if total > MAX_PAIRS:
        say(f"The first {MAX_PAIRS:,} of {total:,} steps are shown. The export has them all.", "warning")
    show_view(replace(comparison, lanes=lanes), "comparison")
    offer_export(partial(export_comparison, left=left, right=right), "comparison.html", "comparison")
