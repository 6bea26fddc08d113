"""The scoreboard of the real models that were measured for the course. It opens with no model and no network."""

import streamlit as st

from verifier_lab.labs import Lab
from verifier_lab.scoring import wording
from verifier_lab.tissue.scoreboard.measured import Measured, measured_table
from verifier_lab.ui.series_view import show_totals, show_two_rows
from verifier_lab.ui.text import say


def show_measured(lab: Lab) -> None:
    rows = measured_table()
    say("Real models played the verifier here. The analyst was scripted, and every attempt is counted.")
    if not rows:
        say("The table has no rows.")
        return
    show_totals(rows)
    with st.expander("How each row was made"):
        for command, row in {row.command: row for row in rows}.items():
            settings = ", ".join(f"{name} {value}" for name, value in row.casting.settings.items())
            say(f"{row.casting.model}: {row.served_by}. Seed {row.seed}, {settings}.")
            st.code(command, None, wrap_lines=True)
    if any(row.total().no_verdict for row in rows):
        with st.expander("Why some attempts have no verdict"):
            for row in rows:
                for sentence in wording.why_no_verdict(row):
                    say(sentence)
    # The first row is held against another verifier that was measured in the same way.
    alike = [row for row in rows[1:] if row.casting == rows[0].casting]
    baseline = alike[0] if alike else rows[-1]
    show_two_rows(lab, rows, (baseline, rows[0]), Measured.recording)
