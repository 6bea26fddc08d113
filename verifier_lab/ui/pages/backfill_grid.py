"""Every placement against every fault. Each cell is a run, and opens its lanes."""

from functools import partial

import streamlit as st

from verifier_lab.backfill import ASSUMPTIONS, FAULTS, PLACEMENTS
from verifier_lab.backfill.grid import grid, play_cell
from verifier_lab.backfill.outcome import BackfillOutcome
from verifier_lab.ui.board import open_lanes
from verifier_lab.ui.pages.backfill_run import ending_of
from verifier_lab.ui.text import as_label, say, table

WIDTHS = [2.75, *[1.2] * len(FAULTS)]


@st.cache_resource(show_spinner="Running every cell…")
def _outcomes() -> dict[tuple[str, str], BackfillOutcome]:
    return grid()


def show() -> None:
    outcomes = _outcomes()
    cells, assumptions = st.columns([3.8, 1], gap="medium")
    with cells.container(gap="xsmall", key="grid"):
        for column, fault in zip(st.columns(WIDTHS, gap="xsmall", wrap=False)[1:], FAULTS, strict=True):
            column.html(f'<p class="said fault-name" title="{FAULTS[fault]}"><b>{fault}</b></p>')
        for placement, meaning in PLACEMENTS.items():
            name, *columns = st.columns(WIDTHS, gap="xsmall", vertical_alignment="center", wrap=False)
            name.html(f'<p class="said placement"><b>{placement}</b><br>{meaning}</p>')
            for column, fault in zip(columns, FAULTS, strict=True):
                outcome = outcomes[placement, fault]
                key = f"{ending_of(outcome)}-{placement}-{fault}"
                if column.button(f"*{as_label(fault)}* {_label(outcome)}", key=key, width="stretch", wrap=True):
                    open_lanes(partial(play_cell, placement, fault))
        say("Red: closed, with partitions stale in the database. Click a cell to see its lanes.", "quiet")
        table(["Fault", "What happens"], FAULTS.items())
    with assumptions.container(gap="xsmall"):
        say("What the scripted agents assume", "lead")
        for assumption in ASSUMPTIONS:
            say(assumption, "quiet")
        say("This is not a measurement of any model.", "quiet")


def _label(outcome: BackfillOutcome) -> str:
    if not outcome.closed:
        return "○ left open"
    if outcome.stale:
        return f"✕ {len(outcome.stale)} stale"
    return "✓ mended" if outcome.retries else "✓ closed"
