"""A text box that reports as it is typed in. Streamlit's own waits until the cursor leaves."""

import streamlit as st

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
    Object.assign(box, { value: data.text, rows: data.rows, ariaLabel: data.label, spellcheck: false });
    box.sent = box.value;
  }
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
    """`text` fills the box when it appears. To replace what is in it, give a new `key`."""
    state = _component(key=key, data={"text": text, "rows": rows, "label": label}, on_text_change=lambda: None)
    typed = state.get("text")
    return typed.encode(errors="replace").decode() if isinstance(typed, str) else text
