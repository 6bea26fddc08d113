"""Whose browser this is."""

import streamlit as st

from verifier_lab.classroom import Classroom, new_visitor_id
from verifier_lab.course import home_folder
from verifier_lab.ui.doorkeeper import COOKIE
from verifier_lab.workspace import Workspace

classroom: Classroom | None = None  # set once, before the server listens


def workspace() -> Workspace:
    """In a classroom everyone is a visitor, the host's own browser too: an address proves nothing."""
    if classroom is None:
        return Workspace(home_folder())
    without_cookie = st.session_state.setdefault("visitor_id", new_visitor_id())
    return classroom.workspace(st.context.cookies.get(COOKIE, without_cookie))
