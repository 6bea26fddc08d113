"""The lesson as one file."""

import streamlit as st

from verifier_lab.ui.export_form import export_form
from verifier_lab.ui.text import say
from verifier_lab.views.exporting import export_lesson


def show() -> None:
    st.subheader("Take the lesson home", anchor=False)
    say("One HTML file with every chapter and its run. It opens from disk and needs no network and no Python.", "lead")
    say("Put it on a course site to serve a class of any size.", "lead")
    export_form(export_lesson, "verifier-lab-lesson.html", "Download the lesson")
