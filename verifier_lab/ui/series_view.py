"""Scores: the totals, and two rows side by side, where each case opens its lanes."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

import streamlit as st

from verifier_lab.agents.recording import Recording
from verifier_lab.labs.outcome import Ending
from verifier_lab.scoring import Attempt, Series, wording
from verifier_lab.scoring.attempts import attempts_frame, differ, side_by_side
from verifier_lab.scoring.rows import csv_text
from verifier_lab.ui import links
from verifier_lab.ui.board import open_lanes
from verifier_lab.ui.text import as_label, choose_page, explaining, say, table

AnySeries = TypeVar("AnySeries", bound=Series)

MAX_CASES_SHOWN = 60
INTERVALS = "In brackets: 95% intervals; the repeats of a case count as one case."
LOOKS: dict[Ending, tuple[str, str]] = {  # a sign, and a colour from app.css
    "wrong_recorded": ("✕", "stale"),
    "right_rejected": ("✕", "open"),
    "wrong_stopped": ("✓", "mended"),
    "right_recorded": ("✓", "mended"),
    "no_label": ("✓", "mended"),
    "no_verdict": ("?", "plain"),
}


def show_totals(series: Sequence[Series]) -> None:
    headings, cells = wording.totals_table(series)
    if not series[0].casting:  # a model is named in its row
        say(series[0].made_by, "warning" if series[0].source == "scripted" else "quiet")
    table(["Verifier", *headings], ([each.title, *row] for each, row in zip(series, cells, strict=True)))
    say(
        "Wrong recorded: wrong work got through. Right rejected: right work was turned down. "
        f"Unchecked: a verdict with no tool call. {INTERVALS * (series[0].source != 'scripted')}",
        "quiet",
    )
    for problem in dict.fromkeys(filter(None, (each.total().problem for each in series))):
        say(problem, "error")


def show_cases(
    series: Sequence[AnySeries], kinds: Mapping[str, str], open_run: Callable[[AnySeries, Attempt], Recording]
) -> None:
    by_title = {each.title: each for each in series}
    titles = list(by_title)
    st.subheader("Case by case", anchor=False)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        chosen = []
        for side, default in (("left", titles[0]), ("right", titles[-1]))[: len(titles)]:
            key = links.restore_choice(side, titles, default, key=f"series_{side}")
            title = links.control(st.selectbox, f"Row on the {side}", titles, key=key, label_visibility="collapsed")
            chosen.append(by_title[links.publish(side, title, default, key=key)])
        only_different = len(chosen) > 1 and st.toggle("Only where they differ", key="only_different")
        frame = attempts_frame(series).astype(object).fillna("")
        text = csv_text([frame.columns, *frame.itertuples(index=False)])
        st.download_button("Download CSV", text, "attempts.csv", "text/csv", on_click="ignore")
    cases = side_by_side(chosen)
    if len(chosen) > 1:
        say(f"{sum(map(differ, cases))} of {len(cases)} cases end differently. Click an ending to see its lanes.")
    cases = [attempts for attempts in cases if differ(attempts) or not only_different]
    start = choose_page(len(cases), MAX_CASES_SHOWN, "cases_page")
    cases = cases[start : start + MAX_CASES_SHOWN]
    with st.container(key="cases", gap="xxsmall"):
        for attempts in cases:
            about, *columns = st.columns([3, *[2] * len(attempts)], gap="xsmall", vertical_alignment="center")
            with about:
                say(f"`{attempts[0].name}` {kinds.get(attempts[0].kind, '').partition('. ')[0]}", "quiet")
            for place, (column, each, attempt) in enumerate(zip(columns, chosen, attempts, strict=True)):
                sign, colour = LOOKS[attempt.judgement.ending]
                label, key = as_label(f"{sign} {attempt}"), f"{colour}-{place}-{attempt.name}"
                if column.button(label, key=key, width="stretch"):
                    with explaining():
                        open_lanes(open_run(each, attempt))
