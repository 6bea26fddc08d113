"""Whose browser this is, and which labs the app offers."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

import streamlit as st

from verifier_lab.common.course import course_folder, home_folder
from verifier_lab.common.files import encodable
from verifier_lab.course.classroom.room import Classroom, new_visitor_id
from verifier_lab.course.classroom.turns import Turns
from verifier_lab.course.classroom.workspace import Workspace
from verifier_lab.errors import LabError
from verifier_lab.labs import Lab
from verifier_lab.labs.finding import find_labs
from verifier_lab.labs.manifest import FILE, read_manifest
from verifier_lab.labs.replaying import opened_labs
from verifier_lab.labs.verifiers import unused_name
from verifier_lab.ui.access import ROLE_HEADER, VISITOR_COOKIE

EVERY_LAB = "all"  # in a link, this names the list of labs
LONGEST_WAIT_S = 10  # so that one slow page cannot hold up the room

_turns = Turns(LONGEST_WAIT_S)

# Both are set once, before the server listens.
classroom: Classroom | None = None
opening_lab: Path | None = None


def lab_folders() -> dict[str, Path]:
    """By the name that a link gives each. A browser can only choose among these, and can never bring its own."""
    folders = [course_folder(), *find_labs()]
    if opening_lab:
        folders.insert(0, opening_lab)
    if not workspace().is_visitor:  # labs that were opened before are the host's private projects
        folders += opened_labs()
    found: dict[str, Path] = {}
    for folder in dict.fromkeys(folders):
        name = "tissue" if folder == course_folder() else encodable(folder.name)
        found[unused_name(name, [*found, EVERY_LAB])] = folder
    return found


def link_name(folder: Path) -> str:
    return next(name for name, each in lab_folders().items() if each == folder)


def asked_lab() -> str:
    """The link name of the lab in the address. The menu of pages empties the address, and then the last lab stays."""
    return st.query_params.get("lab") or st.session_state.get("lab") or link_name(course_folder())


def is_the_courses(lab: Lab) -> bool:
    """Whether it is the tissue lab, which is the course folder itself."""
    return lab.folder == course_folder()


def has_lesson(folder: Path) -> bool:
    try:
        return (folder / read_manifest(folder / FILE).lesson).exists()
    except LabError:  # the Run page says what is wrong with the lab
        return False


@contextmanager
def taking_turns() -> Iterator[None]:
    """Visitors' clicks are answered one by one. The host never queues."""
    with _turns.take() if workspace().is_visitor else nullcontext():
        yield


def leads() -> bool:
    return classroom is not None and st.context.headers.get(ROLE_HEADER) in ("leader", "host")


def workspace() -> Workspace:
    """In a classroom, only the instructor's own browser on this machine gets the owner's rights."""
    if classroom is None or st.context.headers.get(ROLE_HEADER) == "host":
        return Workspace(home_folder())
    cookie = st.context.cookies.get(VISITOR_COOKIE)
    return classroom.workspace(cookie or st.session_state.setdefault("visitor_id", new_visitor_id()))
