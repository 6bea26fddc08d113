"""The board's renderer as a Streamlit component."""

from collections.abc import Callable
from typing import Literal

import msgspec
import streamlit as st
from msgspec import Struct

from verifier_lab.agents.recording import Recording
from verifier_lab.board.assets import script, styles
from verifier_lab.board.drawing import draw
from verifier_lab.labs.replaying import summarize
from verifier_lab.ui.text import explaining

# Streamlit calls this again for new data and for a new theme. Unchanged data keeps its step.
ENTRY = """
export default function ({ data, parentElement }) {
  const { view, linked, resume, role } = JSON.parse(new TextDecoder().decode(data));
  const text = JSON.stringify(view);
  if (parentElement.drawn === text) return;
  parentElement.drawn = text;
  const read = resume ? queryLink.read : () => new URLSearchParams();
  mount(parentElement, view, { link: linked ? { ...queryLink, read } : null, role, hasApp: true });
}
"""
_component = st.components.v2.component("board", css=styles(), js=script() + ENTRY)


def show_view(
    view: Struct, key: str, *, linked: bool = False, resume: bool = True, role: Literal["leads", "follows", ""] = ""
) -> None:
    """A `linked` view keeps its step in the address and, if it may `resume`, starts from the step there.

    `role` is a lesson's part in a class's votes.
    """
    # As bytes, because Streamlit would encode anything else twice more.
    _component(key=key, data=msgspec.json.encode({"view": view, "linked": linked, "resume": resume, "role": role}))


@st.dialog("The run behind this figure", width="large")
def open_lanes(read: Callable[[], Recording]) -> None:
    with explaining():
        recording = read()
        show_view(draw(recording, summarize(recording)), "example")
