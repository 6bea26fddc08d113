"""The levels. They are a page of their own, which is only framed here."""

import streamlit as st

from verifier_lab.ui.workbench_route import ADDRESS

STYLE = "<style>.st-key-levels iframe { height: max(28rem, 100dvh - 11.5rem) !important; }</style>"


def show() -> None:
    st.html(f'{STYLE}<a href="{ADDRESS}" target="_blank">Open the levels in a tab of their own</a>')
    with st.container(key="levels"):
        st.iframe(ADDRESS, height="stretch", alt="The levels")
