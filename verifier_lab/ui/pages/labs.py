"""The labs, and for any one of them: its lesson, a run, a comparison, the editor and the scoreboard."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import streamlit as st

from verifier_lab.errors import LabError
from verifier_lab.labs import Lab
from verifier_lab.project.opening import load_lab
from verifier_lab.ui import links, visitor
from verifier_lab.ui.board import show_view
from verifier_lab.ui.export_form import offer_export
from verifier_lab.ui.pages.compare import show_comparison
from verifier_lab.ui.run_menu import own_titles, recorded_titles
from verifier_lab.ui.run_panel import RunPanel
from verifier_lab.ui.scoreboard import Scoreboard
from verifier_lab.ui.text import as_label, say
from verifier_lab.ui.verifier_editor import VerifierEditor
from verifier_lab.ui.verifier_menu import VerifierMenu
from verifier_lab.ui.visitor import lab_folders, workspace
from verifier_lab.views.exporting import export_lesson
from verifier_lab.views.lesson import build_lesson

EVERY_LAB = "all"


def show() -> None:
    folders = lab_folders()
    name = st.query_params.get("lab") or (next(iter(folders)) if visitor.opening_lab else EVERY_LAB)
    if name not in folders:
        if name != EVERY_LAB:
            say(f'There is no lab named "{name[:40]}" here.', "warning")
        _show_list(folders)
        return
    page = st.container(gap=None)  # a lesson has to fit a projector under the title and the tabs
    with page.container(horizontal=True, vertical_alignment="center", gap="small"):
        st.button("‹ All labs", on_click=_open, args=(EVERY_LAB,), type="tertiary")
        lab = load_lab(folders[name])
        say(lab.manifest.title, "lead", width="content")
        say(f"In {lab.folder}" if _has_a_namesake(lab.folder, folders) else lab.manifest.about, "quiet")
    tabs: links.Tabs = {
        "lesson": ("Lesson", partial(_lesson, lab, name)),
        "run": ("Run", partial(_if_allowed, lab, lambda: _run(lab, name))),
        "compare": ("Compare", partial(_compare, lab, name)),
        "edit": ("Edit a verifier", partial(_if_allowed, lab, lambda: VerifierEditor(lab, name).show())),
        "score": ("Scoreboard", partial(_if_allowed, lab, Scoreboard(lab).show)),
    }
    if not (lab.folder / lab.manifest.lesson).exists():
        del tabs["lesson"]
    with page:
        links.show_tabs(tabs, next(iter(tabs)), key=f"lab_tab_{name}")


def _has_a_namesake(folder: Path, folders: dict[str, Path]) -> bool:
    """Then only its path tells it apart, and that is for the host alone to see."""
    return not workspace().is_visitor and [each.name for each in folders.values()].count(folder.name) > 1


def _open(name: str) -> None:
    st.query_params.from_dict({"lab": name})


def _show_list(folders: dict[str, Path]) -> None:
    say(
        "A lab is a folder with a verifier, and cases whose truth is known. Open one, or make your own.",
        "lead",
    )
    for name, folder in folders.items():
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            try:
                manifest = load_lab(folder).manifest
            except LabError as error:
                say(f"{name}: {error}", "error")
                continue
            st.button(
                as_label(manifest.title), key=f"open_{name}", on_click=_open, args=(name,), type="primary", width=260
            )
            say(manifest.about or f"{manifest.checker} checks the work of {manifest.worker or 'each case'}.")
            if _has_a_namesake(folder, folders):
                say(f"In {folder}", "quiet")
    say("To make one: `./run.sh new labs/mine`.", "quiet")
    say(
        "To score the reviewer of your own project, run there: `verifier-lab new .`, then `verifier-lab cases`.",
        "quiet",
    )


def _if_allowed(lab: Lab, show_tab: Callable[[], None]) -> None:
    if workspace().may_start(lab):
        show_tab()
        return
    say("A lab is code. To run this one, these will be started on this machine:", "lead")
    for what in lab.starts():
        say(what, "lead")
    if workspace().is_visitor:
        say(
            "To allow it, the host starts the classroom with `--lab`. Its lesson and recorded runs open anyway.",
            "warning",
        )
    else:
        st.button("Allow this lab", type="primary", on_click=workspace().allow, args=(lab,))


def _lesson(lab: Lab, name: str) -> None:
    show_view(build_lesson(lab)[0], f"lesson_{name}", linked=True)
    offer_export(partial(export_lesson, lab=lab), f"{lab.name}.html", "lab")


def _run(lab: Lab, name: str) -> None:
    verifiers = VerifierMenu(lab, f"verifier_{name}")
    RunPanel(lab, name, verifiers).show()
    verifiers.show_installation()


def _compare(lab: Lab, name: str) -> None:
    recorded = recorded_titles(lab, name)
    titles = recorded | own_titles(lab)
    if len(titles) < 2:
        say("There is nothing to compare yet. Make two runs on the Run tab.", "lead")
        return
    left, right = list(titles)[:2]
    if not recorded:  # own runs are listed newest first, and the older one goes on the left
        left, right = right, left
    show_comparison(titles, left, right, name, "Reset")
