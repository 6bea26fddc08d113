"""The editor as a Streamlit widget. The browser keeps the text, and sends it with every action."""

import hashlib
import uuid
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec
import streamlit as st

from verifier_lab.common.files import encodable
from verifier_lab.errors import LabError
from verifier_lab.labs import Lab
from verifier_lab.ui.editor_route import ADDRESS
from verifier_lab.ui.visitor import workspace

HTML = """<header><button class="undo">Undo</button><button class="redo">Redo</button>
<button class="download">Download</button>
<span role="status"><b class="waiting" hidden>Not checked yet<span class="cut-off">: no connection</span></b></span>
</header><div class="frame"></div><p class="note" role="status"></p>"""
OFFER = """
export default function ({ data, parentElement }) {
  const detail = JSON.parse(new TextDecoder().decode(data));
  if (!parentElement.offered) dispatchEvent(new CustomEvent(`offer to ${detail.name}`, { detail }));
  parentElement.offered = true;
}
"""
STYLE, SCRIPT = (Path(__file__).with_suffix(suffix).read_text(encoding="utf-8") for suffix in (".css", ".js"))
_box = st.components.v2.component("editor", html=HTML, css=STYLE, js=SCRIPT)
_offer = st.components.v2.component("offer", js=OFFER)


@dataclass(frozen=True)
class TextBox:
    key: str
    suggestion: str  # what it holds until someone types
    lab: Lab | None = None  # if it holds a verifier of this lab, a copy is kept for a browser that has none

    @property
    def text(self) -> str:
        """What is in the box. Ask after `show`, or in a callback."""
        typed = self._heard().get("text")
        return encodable(typed) if isinstance(typed, str) else self.suggestion

    def show(
        self, label: str, rows: int, file_name: str | None = None, language: Literal["text", "agent"] = "text"
    ) -> str:
        kept = workspace().draft(self.lab) if self.lab else None
        data = {"name": self._name, "suggestion": self.suggestion, "draft": kept, "stamp": self._heard().get("stamp")}
        look = {"label": label, "rows": rows, "file_name": file_name, "language": language, "script": ADDRESS}
        _box(key=self._name, data=msgspec.json.encode(data | look), on_box_change=lambda: None)
        if self.lab and self._heard().get("text") is not None and self.text != kept:
            with suppress(LabError):  # the browser still has it
                workspace().keep_draft(self.text, self.lab)
        return self.text

    def offer(self, text: str, made_from: str | None = None) -> None:
        """Ask the browser to put `text` in the box. With `made_from`, it does so only if the box still holds that."""
        data = {"name": self._name, "text": text, "made_from": made_from}
        _offer(key=f"offer_{uuid.uuid4().hex}", data=msgspec.json.encode(data))

    @property
    def _name(self) -> str:
        """Two courses may be served at one address, and each has its own texts."""
        owner = f"{workspace().folder}/{self.key}"
        return f"box_{hashlib.sha256(encodable(owner).encode()).hexdigest()[:16]}"

    def _heard(self) -> dict[str, object]:
        return st.session_state.get(self._name, {}).get("box") or {}
