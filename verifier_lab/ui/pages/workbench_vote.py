"""Three ways to check on one slide, and what more voters can and cannot buy."""

import streamlit as st

from verifier_lab.agents.runs import Run
from verifier_lab.board.drawing import draw
from verifier_lab.labs.finding import course_lab
from verifier_lab.labs.replaying import summarize
from verifier_lab.scoring.attempts import SCRIPTED_NOTICE
from verifier_lab.tissue.scoreboard.voters import error_by_voters, what_voters_do
from verifier_lab.tissue.scoreboard.ways_of_checking import fold_case
from verifier_lab.tissue.scoreboard.words import ASSUMPTIONS, SLIP_RATE, WAYS_OF_CHECKING
from verifier_lab.ui import links
from verifier_lab.ui.board import show_view
from verifier_lab.ui.charts import show_chart, voter_lines
from verifier_lab.ui.text import say

VIEWS = {"vote": "A vote", "referee": "A referee", "v2": "Verifier v2", "voters": "More voters?"}


def show() -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        look = {"format_func": VIEWS.get, "required": True, "label_visibility": "collapsed"}
        view = links.choice(st.segmented_control, "view", "View", VIEWS, "vote", **look)
        say(WAYS_OF_CHECKING.get(view, "Do more voters make fewer mistakes?"))
        slips = view in WAYS_OF_CHECKING and st.toggle("The first analyst slips", key="first_slips")
    if view in WAYS_OF_CHECKING:
        lab = course_lab()
        stock = lab.score_sheet.stock_verifiers()
        verifier = stock.get(view) or lab.versions.load(view)  # which says why, if it is broken
        recording = Run(lab.scenario(fold_case(first_slips=slips), verifier), save=False).finish()
        show_view(draw(recording, summarize(recording)), f"panel_{view}")
        return
    picture, controls = st.columns([3, 1], gap="medium")
    with controls:
        rate = st.slider("How often an analyst slips", 0, 60, round(SLIP_RATE * 100), step=5, format="%d%%")
        say(SCRIPTED_NOTICE, "warning")
        say(ASSUMPTIONS["voters"], "quiet")
    with picture:
        rows = error_by_voters(rate / 100)
        say(what_voters_do(rows), "lead")
        show_chart(voter_lines(rows))
