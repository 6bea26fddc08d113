"""The labs, and for any one of them: its lesson, a run, a comparison, the editor and the scoreboard."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from urllib.parse import urlencode

import streamlit as st

from verifier_lab.agents.player import Player
from verifier_lab.agents.scenario import Scenario
from verifier_lab.board.comparing import difference
from verifier_lab.errors import LabError
from verifier_lab.labs import Case, Lab, load_lab
from verifier_lab.labs.verifiers import Verifier
from verifier_lab.ui import links, visitor
from verifier_lab.ui.board import show_view
from verifier_lab.ui.export_form import offer_export
from verifier_lab.ui.installing import chosen_verifier, show_installation, verifiers_with_installed
from verifier_lab.ui.pages.compare import show_comparison
from verifier_lab.ui.run_menu import lab_run_titles
from verifier_lab.ui.scoring_view import Scoring
from verifier_lab.ui.text import as_label, explaining, say
from verifier_lab.ui.verifier_editor import VerifierEditor
from verifier_lab.ui.visitor import lab_folders, workspace
from verifier_lab.ui.watching import Watched, run_controls, show_run, watched
from verifier_lab.views.exporting import export_lesson
from verifier_lab.views.lesson import build_lesson

TABS = {"lesson": "Lesson", "run": "Run", "compare": "Compare", "edit": "Edit a verifier", "score": "Scoreboard"}
EVERY_LAB = "all"


def show() -> None:
    folders = lab_folders()
    name = st.query_params.get("lab") or (next(iter(folders)) if visitor.opening_lab else EVERY_LAB)
    if name not in folders:
        if name != EVERY_LAB:
            say(f'There is no lab named "{name[:40]}" here.', "warning")
        _show_list(folders)
        return
    notes = st.empty()
    page = st.container(gap=None)  # a lesson has to fit a projector under the title and the tabs
    with page.container(horizontal=True, vertical_alignment="center", gap="small"):
        st.button("‹ All labs", on_click=_open, args=(EVERY_LAB,), type="tertiary")
        lab = load_lab(folders[name])
        say(lab.manifest.title, "lead", width="content")
        say(lab.manifest.about, "quiet")
    has_lesson = (lab.folder / lab.manifest.lesson).exists()
    titles = {tab: title for tab, title in TABS.items() if tab != "lesson" or has_lesson}
    with page:
        tab_name, tab = links.tabs(titles, next(iter(titles)), key=f"lab_tab_{name}")
    with tab, explaining():
        if tab_name == "lesson":
            show_view(build_lesson(lab)[0], f"lesson_{name}", linked=True)
            offer_export(partial(export_lesson, lab=lab), f"{lab.name}.html", "lab")
        elif tab_name == "compare":
            _compare(lab, name)
        elif not workspace().may_start(lab):
            _ask_first(lab)
        elif tab_name == "score":
            Scoring(lab).show()
        else:
            (_run if tab_name == "run" else _edit)(lab, name)
    links.show_notes(notes)


def _open(name: str) -> None:
    st.query_params.from_dict({"lab": name})


def _show_list(folders: dict[str, Path]) -> None:
    say(
        "A lab is a folder with a worker, a checker and cases whose truth is known. Open one, or make your own.", "lead"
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
            say(manifest.about or f"{manifest.checker} checks the work of {manifest.worker}.")
    say("To make one: `./run.sh new labs/mine`. For a project that has agents: `./run.sh new FOLDER`.", "quiet")


def _ask_first(lab: Lab) -> None:
    say("A lab is code. To run this one, these will be started on this machine:", "lead")
    for what in lab.project.starts():
        say(what, "lead")
    if workspace().is_visitor:
        say(
            "To allow it, the host starts the classroom with `--lab`. Its lesson and recorded runs open anyway.",
            "warning",
        )
    else:
        st.button("Allow this lab", type="primary", on_click=workspace().allow, args=(lab,))


def _run(lab: Lab, name: str) -> None:
    current, (verifiers, default, damaged) = watched("run", f"lab_{name}"), verifiers_with_installed(lab)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        case = _choose_case(lab)
        key = links.restore_choice("verifier", verifiers, default, key=f"verifier_{name}")
        chosen = chosen_verifier(lab, key)
        links.control(
            st.segmented_control,
            "Verifier",
            verifiers,
            format_func=as_label,
            key=key,
            required=True,
            label_visibility="collapsed",
        )
        links.publish("verifier", st.session_state[key], key=key)
        # The choices are read at the click: they may have changed since this line ran.
        run_controls(current, "Run both agents", partial(_scenario, lab, case, partial(chosen_verifier, lab, key)))
        fallback = _offer_replays(lab, name, current)
    for sentence in damaged:
        say(f"Skipped: {sentence}", "warning")
    show_run(current, fallback)
    with st.expander("The request", expanded=current.source is None):
        st.code(lab.scenario(case(), chosen).request, None, wrap_lines=True)
    first, *others = verifiers.values()
    other = chosen if chosen.name != first.name else next(iter(others), first)
    with st.expander("The two definitions, and how they differ", expanded=True):
        show_view(difference(first.text, other.text, (first.name, other.name)), "definitions")
        show_installation(lab, key)


def _edit(lab: Lab, name: str) -> None:
    editor, current = VerifierEditor(lab), watched("trial", f"lab_trial_{name}")
    actions = st.container(horizontal=True, vertical_alignment="center", gap="xsmall")
    results = st.container(gap="xsmall")
    editor.show()
    with actions:
        editor.show_start_and_undo()
        run_controls(current, "Run it", partial(_scenario, lab, _choose_case(lab), editor.verifier))
        if current.link and not current.running:
            sides = {"lab": name, "tab": "compare", "right": current.link}
            st.link_button("Compare this run ›", f"labs?{urlencode(sides)}")
            st.button("Close the run", on_click=current.close, type="tertiary")
    with results:
        editor.say_whether_current(current)
        show_run(current, None)


def _compare(lab: Lab, name: str) -> None:
    recorded, saved = lab_run_titles(lab, name)
    if len(titles := recorded | saved) < 2:
        say("There is nothing to compare yet. Make two runs on the Run tab.", "lead")
        return
    left, right = list(recorded)[:2] if len(recorded) > 1 else list(titles)[1::-1]
    show_comparison(titles, {"left": left, "right": right}, f"{name}_")


def _choose_case(lab: Lab) -> Callable[[], Case]:
    cases = {case.id: case for case in lab.cases()}
    first = next(iter(cases))
    key = links.restore_choice("case", cases, first, key=f"case_{lab.name}")
    links.control(
        st.selectbox, "Case", cases, format_func="Case: {}".format, key=key, label_visibility="collapsed", width=270
    )
    links.publish("case", st.session_state[key], first, key=key)
    return lambda: cases[st.session_state[key]]


def _scenario(lab: Lab, case: Callable[[], Case], verifier: Callable[[], Verifier], player: Player) -> Scenario:
    return lab.scenario(case(), verifier(), lab.hand_over_for(player))


def _offer_replays(lab: Lab, name: str, current: Watched) -> str | None:
    """Returns the first recorded run, if there is one."""
    recorded = lab_run_titles(lab, name)[0]
    if recorded and not current.running:
        label = "Replay (no model)"
        if chosen := st.menu_button(label, list(recorded), format_func=lambda run: as_label(recorded[run])):
            current.open(chosen)
            st.rerun()
    return next(iter(recorded), None)
