"""One run of the chosen lab. The two lessons have choices of their own, and any other lab gets the plain panel."""

from functools import partial

import streamlit as st

from verifier_lab.backfill.lab import BackfillLab
from verifier_lab.ui import links
from verifier_lab.ui.lab_menu import chosen_lab, is_allowed
from verifier_lab.ui.pages import backfill_advice, backfill_grid, tissue_question, tissue_run
from verifier_lab.ui.pages.backfill_run import BackfillPanel
from verifier_lab.ui.run_panel import RunPanel
from verifier_lab.ui.visitor import is_the_courses


def show() -> None:
    lab = chosen_lab()
    if lab is None or not is_allowed(lab):
        return
    if is_the_courses(lab):
        paths: links.Tabs = {
            "a": ("Path A: code", tissue_run.show_path_a),
            "b": ("Path B: English", partial(tissue_question.show_path_b, lab)),
            "c": ("Path C: two agents", lambda: tissue_run.PathC(lab).show()),
        }
        links.show_tabs(paths, "c", key="path")
    elif isinstance(lab, BackfillLab):
        tabs: links.Tabs = {
            "run": ("Predict, then run", lambda: BackfillPanel(lab).show()),
            "grid": ("Every placement", backfill_grid.show_grid_and_cost),
            "chooser": ("Your own task", backfill_advice.show_advice),
        }
        links.show_tabs(tabs, "run", key="backfill_tab")
    else:
        notes = st.empty()
        RunPanel(lab).show()
        links.show_notes(notes)
