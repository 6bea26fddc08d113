"""Scores as tables: the totals, and two rows held against each other, where each case opens its lanes."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

import streamlit as st
from msgspec.structs import replace

from verifier_lab.agents.recording import Recording
from verifier_lab.common.tables import csv_text
from verifier_lab.labs import Lab
from verifier_lab.scoring import Attempt, Series, wording
from verifier_lab.scoring.attempts import attempts_frame, differ, side_by_side
from verifier_lab.scoring.comparing import comparison
from verifier_lab.ui import links
from verifier_lab.ui.board import open_lanes
from verifier_lab.ui.text import LOOKS, as_label, choose_page, say, table

AnySeries = TypeVar("AnySeries", bound=Series)

MAX_CASES_SHOWN = 60


def show_totals(series: Sequence[Series]) -> None:
    headings, cells = wording.totals_table(series)
    table(["Verifier", *headings], ([each.title, *row] for each, row in zip(series, cells, strict=True)))
    note = series[-1].made_by if series[-1].source == "scripted" else wording.INTERVALS
    say(f"{wording.LEGEND} {note} {wording.uncounted(series)}", "quiet")
    if about_twins := wording.what_twins_show(series):
        say(" ".join(about_twins))


def open_case(lab: Lab, attempt: Attempt, read: Callable[[], Recording]) -> None:
    if attempt.pair:
        lab.score_sheet.note_opened(attempt.case)
    open_lanes(read)


def show_two_rows(
    lab: Lab,
    series: Sequence[AnySeries],
    at_first: tuple[AnySeries, AnySeries],
    recording_of: Callable[[AnySeries, Attempt], Recording],
    *,
    opened: bool = True,
) -> AnySeries:
    """Returns the row on the right."""
    rows = {each.title: each for each in series}
    defaults = {"left": at_first[0].title, "right": at_first[1].title}
    chosen = _chosen_rows(rows, defaults) if len(rows) > 1 else list(series)
    if len(chosen) > 1:
        say(comparison(_titled(lab, chosen[0]), _titled(lab, chosen[1])), "lead")
    # Menus and hundreds of buttons would slow every click, so they are drawn only while this is open.
    expander = st.expander("Case by case", expanded=opened, key=f"case_by_case_{opened}", on_change="rerun")
    if expander.open:
        with expander:
            if len(chosen) > 1:
                _show_row_menus({name: _titled(lab, each).title for name, each in rows.items()})
            _show_cases(lab, series, chosen, recording_of)
    return chosen[-1]


def _titled(lab: Lab, series: Series) -> Series:
    return replace(series, verifier=lab.score_sheet.verifier_titles.get(series.verifier, series.verifier))


def _chosen_rows(rows: dict[str, AnySeries], defaults: dict[str, str]) -> list[AnySeries]:
    rows_have_changed = st.session_state.get("rows_compared", list(rows)) != list(rows)
    st.session_state.rows_compared = list(rows)
    chosen = []
    for side, default in defaults.items():
        if rows_have_changed:  # a row that was just added is the one to read about
            st.session_state[f"row_{side}"] = default
        key = links.restore_choice(side, rows, default, key=f"row_{side}")
        chosen.append(rows[links.publish(side, st.session_state[key], default, key=key)])
    return chosen


def _show_row_menus(labels: dict[str, str]) -> None:
    for side, column in zip(("left", "right"), st.columns(2), strict=True):
        with column:
            links.control(st.selectbox, f"Row on the {side}", list(labels), key=f"row_{side}", format_func=labels.get)


def _show_cases(
    lab: Lab,
    series: Sequence[Series],
    chosen: Sequence[AnySeries],
    recording_of: Callable[[AnySeries, Attempt], Recording],
) -> None:
    cases = side_by_side(chosen)
    kinds = lab.score_sheet.kinds()
    titles = {case.id: case.work.title for case in lab.cases() if case.work}
    with st.container(horizontal=True, vertical_alignment="center", gap="small"):
        if len(chosen) > 1:
            different = [attempts for attempts in cases if differ(attempts)]
            say(f"{len(different)} of {len(cases)} cases end differently. Click an ending to see its lanes.")
            if st.toggle("Only where they differ", key="only_different"):
                cases = different
        text = partial(_attempts_csv, series)  # made at the click, since it needs pandas
        st.download_button("Download every attempt", text, "attempts.csv", "text/csv", on_click="ignore")
    start = choose_page(len(cases), MAX_CASES_SHOWN, "cases_page")
    with st.container(key="cases", gap="xxsmall"):
        for attempts in cases[start : start + MAX_CASES_SHOWN]:
            about, *columns = st.columns([3, *[2] * len(attempts)], gap="xsmall", vertical_alignment="center")
            with about:
                sentence = titles.get(attempts[0].case) or kinds.get(attempts[0].kind, "").partition(". ")[0]
                say(f"`{attempts[0].name}` {sentence}", "quiet")
            for place, (column, each, attempt) in enumerate(zip(columns, chosen, attempts, strict=True)):
                sign, colour = LOOKS[attempt.judgement.ending]
                label = as_label(f"{sign} {attempt}")
                key = f"{colour}-{place}-{attempt.name}"
                if column.button(label, key=key, width="stretch"):
                    open_case(lab, attempt, partial(recording_of, each, attempt))


def _attempts_csv(series: Sequence[Series]) -> str:
    frame = attempts_frame(series).astype(object).fillna("")
    return csv_text([frame.columns, *frame.itertuples(index=False)])
