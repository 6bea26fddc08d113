"""The scoreboard: each checker against each kind of case."""

from collections.abc import Mapping, Sequence
from functools import partial

import streamlit as st

from verifier_lab.scoring import DEFAULT_SEED, SCRIPTED_NOTICE, Row, to_csv, totals
from verifier_lab.tissue.scoreboard import ASSUMPTIONS, CHECKERS, EXAMPLE, KINDS, checker_names, example, score
from verifier_lab.tissue.verifiers import SHIPPED, Verifier
from verifier_lab.ui import links
from verifier_lab.ui.board import open_lanes
from verifier_lab.ui.charts import show_chart
from verifier_lab.ui.score_charts import scoreboard
from verifier_lab.ui.text import say, table
from verifier_lab.ui.visitor import workspace

FIRST_CHECKERS = ["none", "v1", "v2"]
MAX_SEED = 10**9


def show() -> None:
    saved = [verifier for name, verifier in workspace().verifiers()[0].items() if name not in SHIPPED]
    own = dict(zip(checker_names(saved), saved, strict=True))
    options = [*CHECKERS, EXAMPLE, *own]
    with st.container(horizontal=True, vertical_alignment="center"):
        chosen = links.pills("checkers", "Checkers", options, FIRST_CHECKERS, "checker_pills")
        key = links.restore("seed", DEFAULT_SEED, partial(links.whole_number, 0, MAX_SEED))
        with st.container(horizontal=True, wrap=False, vertical_alignment="center", gap="xsmall", width=180):
            say("Seed", "quiet", width="content")
            seed = st.number_input("Seed", 0, MAX_SEED, key=key, width=130, label_visibility="collapsed")
    links.publish("seed", seed, DEFAULT_SEED)
    if chosen:
        show_scores([name for name in chosen if name not in own], {n: own[n] for n in chosen if n in own}, seed)
    else:
        say("Choose a checker above.")
    table(["Kind of case", "What it is"], KINDS.items())
    table(["Checker", "What it does"], [*CHECKERS.items(), (EXAMPLE, "v2 with the worked example of a sixth check.")])


def first_picture() -> str:
    """Work out what the page opens with, so that it is at hand when somebody comes."""
    return str(scoreboard(score(checkers=FIRST_CHECKERS), KINDS).to_json())


def show_scores(built_in: Sequence[str], own: Mapping[str, Verifier], seed: int) -> None:
    """`own` holds a student's verifiers, by the names that `checker_names` gives them."""
    rows = score(list(own.values()), seed, built_in)
    picture, assumptions = st.columns([3.2, 1], gap="medium")
    with picture.container(gap="xsmall"):
        # A new key after each click clears the selection, so the same cell can be opened twice.
        key = f"scoreboard_{st.session_state.setdefault('cells_opened', 0)}"

        def clicked() -> None:
            points = st.session_state[key].selection.points
            st.session_state.opened_cell = points[0].get("customdata") if points else None
            st.session_state.cells_opened += 1

        show_chart(scoreboard(rows, KINDS), key=key, on_select=clicked, selection_mode="points")
        table(
            ["Checker", "Wrong findings recorded", "Right findings rejected", "Tool calls a case"],
            map(_total, totals(rows)),
        )
        with st.container(horizontal=True, vertical_alignment="center"):
            st.download_button("Download CSV", to_csv(rows), f"scoreboard-{seed}.csv", "text/csv", on_click="ignore")
            say("In brackets: 95% intervals. Click a cell of the picture to see one of its cases as lanes.", "quiet")
        for problem in dict.fromkeys(row.problem for row in rows if row.problem):
            say(problem, "error")
    with assumptions.container(gap="xsmall"):
        say(SCRIPTED_NOTICE, "warning")
        for topic in ("cases", "slips", *built_in, *["verifiers"] * bool(own)):
            if topic in ASSUMPTIONS:
                say(ASSUMPTIONS[topic], "quiet")
        say("A verifier's prose counts only with a real model: see Score on a model.", "quiet")
    cell = st.session_state.pop("opened_cell", None)
    if row := next((row for row in rows if cell == [row.checker, row.kind]), None):
        open_lanes(example(row.checker, row.example, seed, own.get(row.checker)))


def _total(row: Row) -> list[str]:
    def share(count: int, interval: tuple[float, float]) -> str:
        return f"{count} of {row.cases} ({interval[0]:.0%} to {interval[1]:.0%})"

    wrong, rejected = share(row.wrong_recorded, row.wrong_interval), share(row.right_rejected, row.rejected_interval)
    return [row.checker, wrong, rejected, f"{row.tool_calls / row.cases:.1f}" if row.cases else "–"]
