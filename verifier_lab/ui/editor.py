"""A text box that reports as it is typed in. Streamlit's own waits until the cursor leaves."""

import streamlit as st

from verifier_lab.common.files import encodable

STYLE = """
textarea { display: block; box-sizing: border-box; width: 100%; padding: 0.6em; resize: vertical; tab-size: 2;
  font: 0.95rem/1.35 var(--st-code-font); color: var(--st-text-color); background: var(--st-secondary-background-color);
  border: 1px solid var(--st-border-color); border-radius: var(--st-base-radius); }
"""
SCRIPT = """
const PAUSE_MS = 300;
export default function ({ data, parentElement, setStateValue }) {
  let box = parentElement.querySelector("textarea");
  if (!box) {
    box = parentElement.appendChild(document.createElement("textarea"));
    Object.assign(box, { rows: data.rows, ariaLabel: data.label, spellcheck: false });
  }
  if (!box.timer) box.sent = box.value = data.text; // until someone types, the box follows the page
  const send = () => box.value !== box.sent && setStateValue("text", (box.sent = box.value));
  box.onblur = send;
  box.oninput = () => {
    clearTimeout(box.timer);
    box.timer = setTimeout(send, PAUSE_MS);
  };
}
"""
_component = st.components.v2.component("editor", css=STYLE, js=SCRIPT)


def live_text(label: str, text: str, key: str, rows: int) -> str:
    """Returns what is in the box: `text`, until someone types. To replace what they typed, give a new `key`."""
    text = typed_text(key, text)
    _component(key=key, data={"text": text, "rows": rows, "label": label}, on_text_change=lambda: None)
    return text


def typed_text(key: str, otherwise: str) -> str:
    """For a callback, which runs before the box is drawn."""
    typed = st.session_state.get(key, {}).get("text")
    return encodable(typed) if isinstance(typed, str) else otherwise
