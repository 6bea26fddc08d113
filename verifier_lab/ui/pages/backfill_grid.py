"""Every placement against every fault, and what each costs the supervisor. Each cell is a run, and opens its lanes."""

import html
from functools import partial

import streamlit as st

from verifier_lab.backfill import ASSUMPTIONS, FAULTS, PLACEMENTS
from verifier_lab.backfill.grid import PARTS, context_by_placement, grid, play_cell
from verifier_lab.backfill.options import FAULT_TITLES, TITLES
from verifier_lab.backfill.outcome import BackfillOutcome
from verifier_lab.backfill.warehouse import DAYS
from verifier_lab.ui import links
from verifier_lab.ui.board import open_lanes
from verifier_lab.ui.charts import show_stacked_bars
from verifier_lab.ui.text import LOOKS, say, table

WIDTHS = [2.75, *[1.2] * len(FAULTS)]
WORKERS = 4


@st.cache_resource(show_spinner="Running every cell…")
def _outcomes() -> dict[tuple[str, str], BackfillOutcome]:
    return grid()


@st.cache_resource(show_spinner="Running every placement…")
def _context_sizes(sentences: int) -> dict[str, dict[str, int]]:
    return context_by_placement(sentences, WORKERS)


def show_grid_and_cost() -> None:
    say("Which checks stop which faults? Further down is what each of them costs.", "lead")
    outcomes = _outcomes()
    cells, assumptions = st.columns([3.8, 1], gap="medium")
    with cells.container(gap="xsmall", key="grid"):
        _show_cells(outcomes)
        say("✓ is a right outcome, and ✕ is a wrong one. Click a cell to see its lanes.", "quiet")
        table(["Fault", "What happens"], [(FAULT_TITLES[fault], text) for fault, text in FAULTS.items()])
    with assumptions.container(gap="xsmall"):
        say("What the scripted agents assume", "lead")
        for assumption in ASSUMPTIONS:
            say(assumption, "quiet")
        say("This is not a measurement of any model.", "quiet")
    _show_cost({placement for placement in PLACEMENTS if not outcomes[placement, "empty_result"].stale})


def _show_cells(outcomes: dict[tuple[str, str], BackfillOutcome]) -> None:
    for column, fault in zip(st.columns(WIDTHS, gap="xsmall", wrap=False)[1:], FAULTS, strict=True):
        column.html(f'<p class="said fault-name" title="{html.escape(FAULTS[fault])}"><b>{FAULT_TITLES[fault]}</b></p>')
    for placement, meaning in PLACEMENTS.items():
        name, *columns = st.columns(WIDTHS, gap="xsmall", vertical_alignment="center", wrap=False)
        name.html(f'<p class="said placement"><b>{TITLES[placement]}</b><br>{meaning}</p>')
        for column, fault in zip(columns, FAULTS, strict=True):
            outcome = outcomes[placement, fault]
            sign, colour = LOOKS[outcome.ending or "no_verdict"]
            label = f"*{FAULT_TITLES[fault]}* {sign} {_in_words(outcome)}"
            if column.button(label, key=f"{colour}-{placement}-{fault}", width="stretch", wrap=True):
                open_lanes(partial(play_cell, placement, fault))


def _in_words(outcome: BackfillOutcome) -> str:
    if not outcome.closed:
        return "left open"
    if outcome.stale:
        return f"{len(outcome.stale)} stale"
    return "mended" if outcome.retries else "closed"


def _show_cost(menders: set[str]) -> None:
    """`menders` are the placements that mend the fault of these runs. A cheap check that misses it is no bargain."""
    st.subheader("What it costs the supervisor", anchor=False)
    say(f"All that a supervisor reads stays in its context. This is what {WORKERS} workers put there.", "lead")
    label = "Sentences in a worker's report, after its first line"
    sizes = _context_sizes(links.number(st.slider, "sentences", label, 0, len(DAYS), len(DAYS), width=560))
    ranked = sorted(sizes, key=lambda placement: (placement not in menders, sum(sizes[placement].values())))
    if menders:
        cheapest = f"Of the checks that mend the fault, the cheapest is “{TITLES[ranked[0]]}”."
        say(f"{cheapest} Every shorter bar misses the fault.", "lead")
    bars = {}
    for placement in ranked:
        name = f"{TITLES[placement]}: {'✓ mends it' if placement in menders else '✕ misses it'}"
        bars[name] = {PARTS[part]: size for part, size in sizes[placement].items()}
    show_stacked_bars(bars, "Characters the supervisor reads")
    say(
        "Counted in scripted runs whose fault is an empty result. You set the length of the reports, and the placement "
        "sets the rest. This is not a measurement of a model.",
        "quiet",
    )
