"""The workbench: the scoreboard and the editor on the course's own lab, and the tabs that only this lab has."""

import streamlit as st

from verifier_lab.agents.player import Player
from verifier_lab.agents.scenario import Scenario
from verifier_lab.labs.finding import course_lab
from verifier_lab.scoring import wording
from verifier_lab.tissue.scenario import known_slide, slide_case
from verifier_lab.tissue.scoreboard.measured import Measured, measured_table
from verifier_lab.ui import links
from verifier_lab.ui.navigation import page
from verifier_lab.ui.pages import workbench_gate, workbench_vote
from verifier_lab.ui.scoreboard import Scoreboard
from verifier_lab.ui.series_view import show_totals, show_two_rows
from verifier_lab.ui.text import say
from verifier_lab.ui.verifier_editor import VerifierEditor
from verifier_lab.ui.visitor import workspace
from verifier_lab.ui.watching import run_controls


def show() -> None:
    tabs = {
        "score": ("Scoreboard", _scoreboard),
        "edit": ("Edit a verifier", lambda: FoldEditor(course_lab(), "").show()),
        "model": ("Score on a model", _score_on_a_model),
        "measured": ("Measured", _measured),
        "gate": ("Talk your way past the gate", workbench_gate.show),
        "vote": ("Verifier, referee or vote?", workbench_vote.show),
    }
    links.show_tabs(tabs, "score", key="workbench_tab")


class FoldEditor(VerifierEditor):
    """It tries a verifier on the lesson's own slide."""

    fallback = "v2_fold"

    def show_run_controls(self) -> None:
        run_controls(self.trial, "Run it on the fold", self.scenario)

    def scenario(self, player: Player) -> Scenario:
        return self.lab.set_up_for(player).scenario(slide_case(known_slide("fold_artifact")), self.verifier())

    def offer_comparison(self, run: str) -> None:
        sides = {"left": "v2_fold", "right": run}
        st.page_link(page("compare", "Compare"), label="Compare this run with v2 ›", query_params=sides)


def _scoreboard() -> None:
    lab = course_lab()
    say(f"Which way of checking misses the fewest wrong findings? {lab.score_sheet.wrong_means}", "lead")
    Scoreboard(lab, "scripted", "checkers", has_seed=True).show()


def _score_on_a_model() -> None:
    say("Let a real model play each verifier, so that its instructions count. The analyst stays scripted.", "lead")
    if workspace().is_visitor:
        say("Models are off in a classroom. The Measured tab shows what real models did.", "warning")
    else:
        Scoreboard(course_lab(), "model").show()


def _measured() -> None:
    """It opens with no model and no network."""
    rows = measured_table()
    say("Real models played the verifier here. The analyst was scripted, and every attempt is counted.", "lead")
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
    show_two_rows(course_lab(), rows, (baseline, rows[0]), Measured.recording)
