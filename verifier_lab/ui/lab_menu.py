"""The lab is chosen once, and then every page serves it. The address names it as `?lab=`."""

from pathlib import Path

import streamlit as st

from verifier_lab.common.course import course_folder
from verifier_lab.errors import LabError
from verifier_lab.labs import Lab
from verifier_lab.project.opening import load_lab
from verifier_lab.ui import links
from verifier_lab.ui.text import as_label, say
from verifier_lab.ui.visitor import EVERY_LAB, asked_lab, has_lesson, lab_folders, link_name, workspace


def chosen_lab() -> Lab | None:
    """Draws the button that leads to the list of labs. While that list is the page, there is no lab."""
    folders, name = lab_folders(), asked_lab()
    if name not in folders:
        st.session_state.pop("lab", None)  # Back may return to an address with no lab, which means the course's
        if name != EVERY_LAB:
            say(f'There is no lab named "{name[:40]}" here.', "warning")
        _show_list(folders)
        return None
    st.session_state.lab = links.publish("lab", name, link_name(course_folder()))
    title = name
    try:
        lab = load_lab(folders[name])
        title = lab.manifest.title
    finally:  # from a broken lab, too, there is a way to the others
        where = as_label(f"In {folders[name]}") if _has_a_namesake(folders[name], folders) else None
        st.button(as_label(f"Lab: {title}"), key="change_lab", on_click=_open, args=(EVERY_LAB,), help=where)
    return lab


def is_allowed(lab: Lab) -> bool:
    """If it is not, this says what the lab would start, and asks."""
    if workspace().may_start(lab):
        return True
    say("A lab is code. To run this one, these will be started on this machine:", "lead")
    for what in lab.starts():
        say(what, "lead")
    if workspace().is_visitor:
        how = "To allow it, the host starts the classroom with `--lab`. Its lesson and recorded runs open anyway."
        say(how, "warning")
    else:
        st.button("Allow this lab", type="primary", on_click=workspace().allow, args=(lab,))
    return False


def _open(name: str) -> None:
    st.query_params.from_dict({"lab": name})


def _has_a_namesake(folder: Path, folders: dict[str, Path]) -> bool:
    """Then only its path tells it apart, and that is for the host alone to see."""
    return not workspace().is_visitor and [each.name for each in folders.values()].count(folder.name) > 1


def _show_list(folders: dict[str, Path]) -> None:
    say("A lab is a folder with a verifier, and cases whose truth is known. Choose one, or make your own.", "lead")
    for name, folder in folders.items():
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            try:
                manifest = load_lab(folder).manifest
            except LabError as error:
                say(f"{name}: {error}", "error")
                continue
            title = as_label(manifest.title)
            st.button(title, key=f"open_{name}", on_click=_open, args=(name,), type="primary", width=260)
            about = manifest.about or f"{manifest.checker} checks the work of {manifest.worker or 'each case'}."
            say(f"{about} It has a lesson of its own." if has_lesson(folder) else about)
            if _has_a_namesake(folder, folders):
                say(f"In {folder}", "quiet")
    say("To make one: `./run.sh new labs/mine`.", "quiet")
    commands = "`verifier-lab new .`, then `verifier-lab cases`"
    say(f"To score the reviewer of your own project, run there: {commands}.", "quiet")
