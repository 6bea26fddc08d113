"""The frame around every page. A page's module is imported when it is first opened, so the lesson opens at once."""

from pathlib import Path

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from verifier_lab.board.assets import palette
from verifier_lab.common.loading import load
from verifier_lab.ui import visitor
from verifier_lab.ui.text import explaining

APP_CSS = Path(__file__).with_name("app.css").read_text(encoding="utf-8")
# On one line, because Streamlit takes the indents off every line at every click.
STYLE = f"<style>{palette()}{' '.join(APP_CSS.split())}</style>"
# On a phone the menu covers the page, and Streamlit leaves it open after a choice.
CLOSE_MENU = """<script>window.closesMenu ??= !addEventListener("click", ({ target }) => {
  const part = name => `[data-testid="stSidebar${name}"]`;
  if (target.closest?.(part("NavLink"))) document.querySelector(`${part("CollapseButton")} button`)?.click();
})</script>"""


def page(name: str, title: str, *, first: bool = False) -> StreamlitPage:
    def open_page() -> None:
        with explaining():
            load(f"verifier_lab.ui.pages.{name}").show()

    return st.Page(open_page, title=title, url_path=name, default=first)


@visitor.taking_turns()
def show(sections: dict[str, list[StreamlitPage]]) -> None:
    # An emoji, because a Material icon would be fetched from an outside host.
    st.set_page_config(page_title="Verifier Lab", page_icon="🔬", layout="wide", initial_sidebar_state=264)
    st.html(STYLE)
    st.html(CLOSE_MENU, unsafe_allow_javascript=True)
    # Added here, so that the app.py of an earlier course folder gets it too.
    labs = page("labs", "Labs")
    sections = sections | {"": [*sections.get("", []), labs]}
    if visitor.classroom:
        sections = sections | {"More": [*sections.get("More", []), page("join", "Join this classroom")]}
    chosen = st.navigation(sections, position="top")
    is_first_view = not st.session_state.get("has_a_page")
    st.session_state.has_a_page = True
    if visitor.opening_lab and is_first_view and not chosen.url_path and not st.query_params:
        st.switch_page(labs)
    chosen.run()
