"""Path A: code calls the MCP server. No model is involved."""

import json

import streamlit as st

from verifier_lab.tissue.direct import call_directly
from verifier_lab.trace.model import short_name
from verifier_lab.ui.pages.run_sidebar import Choices
from verifier_lab.ui.text import say


def show(choices: Choices) -> None:
    asked = choices.slide, choices.magnification, choices.threshold
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Call the tools", type="primary"):
            st.session_state.direct = asked, call_directly(*asked)
        say("No model: code calls the server through MCP, the protocol by which an agent reaches its tools.")
    answered, exchanges = st.session_state.get("direct", (None, []))
    if exchanges and answered != asked:
        say("The sidebar has changed since these calls. Call the tools again.", "warning")
    for exchange in exchanges:
        sent, returned = st.columns([2, 3])
        with sent.container(gap="xxsmall"):
            say(f"Sent to `{short_name(exchange.call.name)}`", "lead")
            st.code(json.dumps(exchange.call.arguments, indent=2), None, wrap_lines=True)
        with returned.container(gap="xxsmall"):
            say("Refused" if exchange.is_error else "Returned", "lead")
            st.code(json.dumps(exchange.data, indent=2) if exchange.data else exchange.result, None, wrap_lines=True)
    if exchanges and exchanges[0].data.get("usable") is False:
        say("The measurement is not usable, so there is nothing to classify.", "warning")
