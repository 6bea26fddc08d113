"""The scoreboard: each checker against each kind of case."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from functools import partial

import streamlit as st

from verifier_lab.board.drawing import data_uri
from verifier_lab.scoring import DEFAULT_SEED, SCRIPTED_NOTICE, Row, to_csv
from verifier_lab.tissue.claims import WRONG_FINDING
from verifier_lab.tissue.extra_checks import check_files, may_read_pixels, switched_on
from verifier_lab.tissue.scoreboard import ASSUMPTIONS, CHECKERS, EXAMPLE, KINDS, checker_names, example, score
from verifier_lab.tissue.scoreboard.cases import KIND_TITLES
from verifier_lab.tissue.scoreboard.checkers import CHECKER_TITLES, Checker
from verifier_lab.tissue.scoreboard.mistakes import against_v2, mistakes
from verifier_lab.tissue.scoreboard.scores import own_checkers
from verifier_lab.tissue.verifiers import SHIPPED, Verifier
from verifier_lab.ui import links
from verifier_lab.ui.board import open_lanes
from verifier_lab.ui.score_grid import show_grid
from verifier_lab.ui.text import as_label, choose_page, say, table
from verifier_lab.ui.visitor import workspace

FIRST_CHECKERS = ["none", "v1", "v1_with_rule", "v2"]
MAX_SEED = 10**9
SLIDES_SHOWN = 4


def show() -> None:
    saved = [verifier for name, verifier in workspace().verifiers()[0].items() if name not in SHIPPED]
    own = dict(zip(checker_names(saved), saved, strict=True))
    options = [*CHECKERS, EXAMPLE, *own]
    say(f"Which way of checking lets the fewest wrong findings through? {WRONG_FINDING}", "lead")
    with st.container(horizontal=True, vertical_alignment="center"):
        chosen = links.pills("checkers", "Checkers", options, FIRST_CHECKERS, "checker_pills", CHECKER_TITLES)
        key = links.restore("seed", DEFAULT_SEED, partial(links.whole_number, 0, MAX_SEED))
        with st.container(horizontal=True, wrap=False, vertical_alignment="center", gap="xsmall", width=180):
            say("Seed", "quiet", width="content")
            seed = links.control(st.number_input, "Seed", 0, MAX_SEED, key=key, width=130, label_visibility="collapsed")
    links.publish("seed", seed, DEFAULT_SEED)
    if chosen:
        show_scores([name for name in chosen if name not in own], {n: own[n] for n in chosen if n in own}, seed)
    else:
        say("Choose a checker above.")
    table(["Kind of case", "What it is"], [(KIND_TITLES[kind], about) for kind, about in KINDS.items()])
    about = CHECKERS | {EXAMPLE: "v2 with a sixth check on new evidence: a dark band across the slide."}
    table(["Checker", "What it does"], [(CHECKER_TITLES.get(name, name), text) for name, text in about.items()])


def first_figures() -> list[Row]:
    """Work out what the page opens with, so that it is at hand when somebody comes."""
    return score(checkers=FIRST_CHECKERS)


def show_scores(built_in: Sequence[str], own: Mapping[str, Verifier], seed: int) -> None:
    """`own` holds a student's verifiers, by the names that `checker_names` gives them."""
    is_slow = may_read_pixels([*check_files(), *(each.checks for each in own.values())])
    with (
        st.spinner("A check reads pixels. Drawing a seed's slides takes a minute, once.") if is_slow else nullcontext()
    ):
        rows = score(list(own.values()), seed, built_in)
    if changed := switched_on():
        say(changed, "warning")
    broken = {row.checker: row.problem for row in rows if row.problem}
    for name, problem in broken.items():
        say(f"{name} has no score. {problem}", "error")
    if row := show_grid([row for row in rows if row.checker not in broken], KINDS, KIND_TITLES, CHECKER_TITLES):
        open_lanes(example(row.checker, row.example, seed, own.get(row.checker)))
    say(f"{SCRIPTED_NOTICE} Choose a cell to see one of its cases.", "quiet")
    for name, checker in own_checkers(list(own.values())).items():
        if name not in broken:
            _show_mistakes(checker, seed)
    with st.expander("What the scripts assume"):
        for topic in ("cases", "slips", *built_in, *["verifiers"] * bool(own)):
            if topic in ASSUMPTIONS:
                say(ASSUMPTIONS[topic])
    st.download_button("Download CSV", to_csv(rows), f"scoreboard-{seed}.csv", "text/csv", on_click="ignore")


def _show_mistakes(checker: Checker, seed: int) -> None:
    say(against_v2(checker, seed), "lead")
    if not (found := mistakes(checker, seed)):
        return
    opened = st.expander(
        as_label(f"The cases that {checker.name} gets wrong"), key=f"mistakes_{checker.name}", on_change="rerun"
    )
    if opened.open:
        with opened:
            first = choose_page(len(found), SLIDES_SHOWN, f"mistakes_page_{checker.name}")
            for column, each in zip(st.columns(SLIDES_SHOWN), found[first:], strict=False):
                with column.container(gap="xxsmall"):
                    st.html(f'<img src="{data_uri(each.picture("JPEG"))}" alt="The slide" style="width: 100%">')
                    say(f"`{each.case.slide.id}` {each}")
