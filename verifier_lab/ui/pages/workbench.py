"""The workbench of the chosen lab: the course's levels, the editor and the scoreboard."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from verifier_lab.labs import Lab
from verifier_lab.scoring.last_score import LastScore
from verifier_lab.ui import links
from verifier_lab.ui.lab_menu import chosen_lab, is_allowed
from verifier_lab.ui.pages import workbench_levels
from verifier_lab.ui.pages.workbench_last_score import show_last_score
from verifier_lab.ui.pages.workbench_measured import show_measured
from verifier_lab.ui.player_menu import WHO, why_not_live
from verifier_lab.ui.scoreboard import Scoreboard
from verifier_lab.ui.text import say
from verifier_lab.ui.verifier_editor import VerifierEditor
from verifier_lab.ui.visitor import is_the_courses, workspace

OF_ONE_PLAYER = ("verifiers", "left", "right", "cases", "repeats", "jobs")  # parts of the address


def show() -> None:
    lab = chosen_lab()
    if lab is None or not is_allowed(lab):
        return
    tabs: links.Tabs = {
        "levels": ("Levels", workbench_levels.show),
        "edit": ("Edit a verifier", lambda: VerifierEditor(lab).show()),
        "score": ("Scoreboard", partial(_show_scoreboard, lab)),
    }
    if not is_the_courses(lab):
        del tabs["levels"]
    links.show_tabs(tabs, "levels" if "levels" in tabs else "score", key=f"workbench_tab_{lab.key}")


def _show_scoreboard(lab: Lab) -> None:
    offered = ["scripted"] if workspace().is_visitor else [who for who in WHO if who != "claude" or not why_not_live()]
    views: dict[str, tuple[str, Callable[[], None]]] = {
        who: (title, Scoreboard(lab, who).show) for who, title in WHO.items() if who in offered
    }
    if is_the_courses(lab):
        views["measured"] = "Measured", partial(show_measured, lab)
    last = None if workspace().is_visitor else LastScore.of(lab)
    if last:
        views["command"] = "Last command", partial(show_last_score, lab, last)
    # The course's scripted score is made at once. Another lab may have no scripts.
    first = "scripted"
    if not is_the_courses(lab):
        first = "command" if last else workspace().player_choice().who or "scripted"
    look = {"required": True, "label_visibility": "collapsed", "wrap": True, "key": f"who_{lab.key}"}
    look |= {"format_func": lambda who: views[who][0], "on_change": partial(links.forget, *OF_ONE_PLAYER)}
    with st.container(horizontal=True, horizontal_alignment="distribute", vertical_alignment="center", gap="xsmall"):
        say("Which verifier misses the least wrong work?", "lead", width="content")
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", width="content"):
            say("Played by", "quiet", width="content")
            who = links.choice(st.segmented_control, "who", "Played by", views, first, **look)
    views[who][1]()
