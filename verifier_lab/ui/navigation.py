"""The frame around every page. A page's module is imported when it is first opened, so the lesson opens at once."""

import pkgutil
from collections.abc import Callable
from pathlib import Path

import streamlit as st

from verifier_lab.board.assets import palette
from verifier_lab.common.course import missing_parts
from verifier_lab.common.course_upgrade import ADD_LABS
from verifier_lab.common.loading import load
from verifier_lab.errors import LabError
from verifier_lab.ui import pages, visitor
from verifier_lab.ui.text import as_label, explaining, say

APP_CSS = Path(__file__).with_name("app.css").read_text(encoding="utf-8")
# On one line, because Streamlit takes the indents off every line at every click.
STYLE = f"<style>{palette()}{' '.join(APP_CSS.split())}</style>"
# On a phone the menu covers the page, and Streamlit leaves it open after a choice.
CLOSE_MENU = """<script>window.closesMenu ??= !addEventListener("click", ({ target }) => {
  const part = name => `[data-testid="stSidebar${name}"]`;
  if (target.closest?.(part("NavLink"))) document.querySelector(`${part("CollapseButton")} button`)?.click();
})</script>"""


class Page(st.Page):
    """A page that is a file in pages/."""

    def __init__(self, name: str, title: str, *, first: bool = False) -> None:
        self.name = name
        super().__init__(self._open, title=title, url_path=name, default=first)

    def drawing_function(self) -> Callable[[], None]:
        if self.name in [file.name for file in pkgutil.iter_modules(pages.__path__)]:
            draw: Callable[[], None] | None = getattr(load(f"{pages.__name__}.{self.name}"), "show", None)
            if draw:
                return draw
        raise LabError(f"app.py lists the page `{self.name}`, but verifier_lab/ui/pages/ has no such page.")

    def _open(self) -> None:
        with explaining():
            self.drawing_function()()


def page(name: str, title: str, *, first: bool = False) -> Page:
    return Page(name, title, first=first)


@visitor.taking_turns()
def show(sections: dict[str, list[st.Page]]) -> None:
    # An emoji, because a Material icon would be fetched from an outside host.
    st.set_page_config(page_title="Verifier Lab", page_icon="🔬", layout="wide", initial_sidebar_state=264)
    st.html(STYLE)
    st.html(CLOSE_MENU, unsafe_allow_javascript=True)
    if visitor.classroom:
        sections = sections | {"More": [*sections.get("More", []), page("join", "Join this classroom")]}
    chosen = st.navigation(sections, position="top")
    is_first_view = not st.session_state.get("has_a_page")
    st.session_state.has_a_page = True
    if visitor.opening_lab and is_first_view and not chosen.url_path and not st.query_params:
        _go_to_the_lab(sections, chosen)
    if is_first_view and not visitor.workspace().is_visitor and (missing := missing_parts()):
        notice = f"This course is broken: it has no {', '.join(missing)}. The setup check says what to do."
        st.toast(as_label(notice), duration="infinite")  # a banner would push the question off the projector
    chosen.run()


def _go_to_the_lab(sections: dict[str, list[st.Page]], chosen: st.Page) -> None:
    listed = {each.name: each for section in sections.values() for each in section if isinstance(each, Page)}
    if "labs" not in listed:
        say(f"The lab cannot be shown. {ADD_LABS}", "error")
    elif listed["labs"] is not chosen:
        st.switch_page(listed["labs"])
