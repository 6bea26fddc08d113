"""The guided lesson. Once it is drawn, everything happens in the browser."""

from collections.abc import Iterable
from typing import BinaryIO

import streamlit as st

from verifier_lab.board.export import Removal
from verifier_lab.errors import LabError
from verifier_lab.ui import visitor
from verifier_lab.ui.board import show_view
from verifier_lab.ui.export_form import export_form
from verifier_lab.ui.text import as_label, explaining, say
from verifier_lab.views.exporting import export_lesson
from verifier_lab.views.lesson import course_lesson, course_warnings


def show() -> None:
    if not visitor.workspace().is_visitor:
        for warning in course_warnings():
            st.toast(as_label(warning), duration="long")  # a banner would push the question off the projector
    if visitor.classroom:
        show_view(course_lesson(), "lesson", linked=True, role="leads" if visitor.leads() else "follows")
    else:
        show_view(course_lesson(), "lesson", linked=True)
    _offer_download()


def _offer_download() -> None:
    popover = st.popover("Download", key="download_lesson", on_change="rerun")
    if popover.open:
        with popover, explaining():
            say("The whole lesson is one file that opens in any browser.")
            export_form(_export, "verifier-lab-lesson.html", "Download the lesson")


def _export(file: BinaryIO, *, also: Iterable[str], with_text: bool) -> Removal:
    """This is asked when the file is made, because the form may have been opened before the vote was."""
    if visitor.classroom and visitor.classroom.is_voting and not visitor.leads():
        raise LabError("The class is voting, and the lesson holds the answers. Download it when the vote has closed.")
    return export_lesson(file, also, with_text=with_text)
