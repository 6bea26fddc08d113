"""The board's renderer as a Streamlit component, and the button that takes a view home."""

import io
from collections.abc import Iterable
from typing import BinaryIO, Protocol

import msgspec
import streamlit as st
from msgspec import Struct

from verifier_lab.agents.recording import Recording
from verifier_lab.board.assets import script, styles
from verifier_lab.board.drawing import draw
from verifier_lab.board.export import Removal
from verifier_lab.ui.text import explaining, say, table
from verifier_lab.views.catalogue import summarize

MAX_LISTED = 200

# Streamlit calls this again for new data and for a new theme. Unchanged data keeps its step.
ENTRY = """
export default function ({ data, parentElement }) {
  const { view, linked, resume, leads } = JSON.parse(new TextDecoder().decode(data));
  const text = JSON.stringify(view);
  if (parentElement.drawn === text) return;
  parentElement.drawn = text;
  const read = resume ? queryLink.read : () => new URLSearchParams();
  mount(parentElement, view, { link: linked ? { ...queryLink, read } : null, leads });
}
"""
_component = st.components.v2.component("board", css=styles(), js=script() + ENTRY)


def show_view(view: Struct, key: str, *, linked: bool = False, resume: bool = True, leads: bool = False) -> None:
    """A `linked` view keeps its step in the address and, if it may `resume`, starts from the step there."""
    # As bytes, because Streamlit would encode anything else twice more.
    _component(key=key, data=msgspec.json.encode({"view": view, "linked": linked, "resume": resume, "leads": leads}))


class Export(Protocol):
    def __call__(self, file: BinaryIO, /, *, also: Iterable[str]) -> Removal: ...


def offer_export(export: Export, file_name: str, key: str) -> None:
    """The file is made only once the popover is opened."""
    popover = st.popover("Export as HTML", key=f"{key}_export", on_change="rerun")
    if popover.open:
        with popover, explaining():
            export_button(export, file_name, "Download")


def export_button(export: Export, file_name: str, label: str) -> None:
    with st.form(f"remove_from_{file_name}", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        also = st.text_input("Also remove (names or other text, with commas between)", max_chars=2_000)
        st.form_submit_button("Remove")
    page = io.BytesIO()
    removed = export(page, also=also.split(","))
    st.download_button(label, page.getvalue(), file_name, "text/html", on_click="ignore", type="primary")
    say(removed, "quiet")
    if removed.found:
        with st.expander("What was removed"):
            table(["Sort", "Text", "Times"], removed.found[:MAX_LISTED])
            if len(removed.found) > MAX_LISTED:
                say(
                    f"The first {MAX_LISTED} of {len(removed.found):,}. `export --show-removed` lists them all.",
                    "quiet",
                )


@st.dialog("The run behind this figure", width="large")
def open_lanes(recording: Recording) -> None:
    show_view(draw(recording, summarize(recording)), "example")
