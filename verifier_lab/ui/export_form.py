"""The form that takes a view home as one HTML file."""

import io
import uuid
from collections.abc import Iterable
from typing import BinaryIO, Protocol

import streamlit as st

from verifier_lab.board.export import Removal
from verifier_lab.ui.text import explaining, say, table

MAX_LISTED = 200

# The data is a file's name, a line break and its bytes. A change of theme calls this again.
SAVE = """
export default function ({ data, parentElement }) {
  if (parentElement.saved) return;
  parentElement.saved = true;
  const nameEnd = data.indexOf(10);
  const link = document.createElement("a");
  link.download = new TextDecoder().decode(data.subarray(0, nameEnd));
  link.href = URL.createObjectURL(new Blob([data.subarray(nameEnd + 1)], { type: "text/html" }));
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
"""
_save_in_browser = st.components.v2.component("save_file", js=SAVE)


class Export(Protocol):
    def __call__(self, file: BinaryIO, /, *, also: Iterable[str], with_text: bool) -> Removal: ...


def offer_export(export: Export, file_name: str, key: str) -> None:
    popover = st.popover("Export as HTML", key=f"{key}_export", on_change="rerun")
    if popover.open:
        with popover, explaining():
            export_form(export, file_name, "Download")


def export_form(export: Export, file_name: str, label: str) -> None:
    """The button submits the form, and only then is the file made.

    `st.download_button` would hand over a file that was made before the user's last keys were read.
    """
    with st.form(f"export_{file_name}", border=False):
        say("Your run is exported as an outline, unless it repeats one of the course's runs word for word.", "quiet")
        with_text = st.checkbox("Add the text: prompts, commands, results and answers. It may hold secrets.")
        with st.container(horizontal=True, vertical_alignment="bottom"):
            also = st.text_input("Also remove (names or other text, with commas between)", max_chars=2_000)
            wants_list = st.form_submit_button("Remove")
        wants_file = st.form_submit_button(label, type="primary")
    if not (wants_list or wants_file):
        return
    page = io.BytesIO()
    removed = export(page, also=also.split(","), with_text=with_text)
    _show_removal(removed)
    if wants_file:  # a new key each time, so that every press saves a file
        _save_in_browser(key=f"save_{uuid.uuid4().hex}", data=f"{file_name}\n".encode() + page.getvalue())


def _show_removal(removed: Removal) -> None:
    say(removed, "quiet")
    if not removed.found:
        return
    with st.expander("What was removed"):
        table(["Sort", "Text", "Times"], removed.found[:MAX_LISTED])
        if len(removed.found) > MAX_LISTED:
            say(f"The first {MAX_LISTED} of {len(removed.found):,}. `export --show-removed` lists them all.", "quiet")
