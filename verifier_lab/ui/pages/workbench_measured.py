"""The measured table: what real models made of the verifiers. It opens with no model and no network."""

import streamlit as st

from verifier_lab.scoring.measured import Measured, measured_table
from verifier_lab.tissue.scoreboard.words import KINDS
from verifier_lab.ui.series_view import show_cases, show_totals
from verifier_lab.ui.text import say


def show() -> None:
    rows = measured_table()
    say(
        "Real models played the verifier on these cases. The analyst was scripted, and every attempt is counted.",
        "lead",
    )
    if not rows:
        say("The table has no rows. Add some with `score --publish`.")
        return
    show_totals(rows)
    with st.expander("How each row was made"):
        for command, row in {row.command: row for row in rows}.items():
            settings = ", ".join(f"{name} {value}" for name, value in row.casting.settings.items())
            say(f"{row.casting.model}: {row.served_by}. Seed {row.seed}, {settings}.")
            st.code(command, None, wrap_lines=True)
    show_cases(rows, KINDS, Measured.recording)
