"""The score that the `score` command made last. Nothing here runs a verifier, or costs money."""

import streamlit as st

from verifier_lab.labs import Lab
from verifier_lab.scoring import wording
from verifier_lab.scoring.last_score import LastScore
from verifier_lab.ui.series_view import show_totals, show_two_rows
from verifier_lab.ui.text import say


def show_last_score(lab: Lab, last: LastScore) -> None:
    say(f"Made at {last.made_at} by this command. To score again, run it again, or choose who plays.", "quiet")
    st.code(last.command, None, wrap_lines=True)
    show_totals(last.series)
    for each in last.series:
        for sentence in wording.why_no_verdict(each):
            say(sentence, "warning")
    rows = {each.verifier: each for each in last.series}
    show_two_rows(lab, last.series, (rows[last.compared[0]], rows[last.compared[1]]), last.recording)
