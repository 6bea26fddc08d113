"""The frame around every page. A page's module is imported when it is first opened, so the lesson opens at once."""

import pkgutil
from collections.abc import Callable
from pathlib import Path

import streamlit as st

from verifier_lab.board.assets import palette
from verifier_lab.common.course import MOVED_PAGES, course_folder, missing_parts
from verifier_lab.common.loading import load
from verifier_lab.errors import LabError
from verifier_lab.ui import pages, visitor
from verifier_lab.ui.text import as_label, explaining

APP_CSS, FRAME_JS = (Path(__file__).with_name(name).read_text(encoding="utf-8") for name in ("app.css", "frame.js"))
# On one line, because Streamlit takes the indents off every line at every click.
STYLE = f"<style>{palette()}{' '.join(APP_CSS.split())}</style>"


class Page(st.Page):
    """A page that is a file in pages/."""

    def __init__(self, name: str, title: str, *, first: bool = False) -> None:
        self.name = name
        super().__init__(self._open, title=title, url_path=name, default=first)

    def drawing_function(self) -> Callable[[], None]:
        name = (_lesson_page() or "lesson") if self.name == "lesson" else self.name
        if name in [file.name for file in pkgutil.iter_modules(pages.__path__)]:
            draw: Callable[[], None] | None = getattr(load(f"{pages.__name__}.{name}"), "show", None)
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
    st.html(f"<script>{FRAME_JS}</script>", unsafe_allow_javascript=True)
    menu = {title: [each for each in listed if _name(each) not in MOVED_PAGES] for title, listed in sections.items()}
    if visitor.classroom:
        menu["More"] = [*menu.get("More", []), page("join", "Join this classroom")]
    chosen = st.navigation(menu, position="top")
    is_first_view = not st.session_state.get("has_a_page")
    st.session_state.has_a_page = True
    if is_first_view and not chosen.url_path:
        _enter_the_lab(chosen, [each for listed in menu.values() for each in listed])
    if is_first_view and not visitor.workspace().is_visitor and (missing := missing_parts()):
        notice = f"This course is broken: it has no {', '.join(missing)}. The setup check says what to do."
        st.toast(as_label(notice), duration="infinite")  # a banner would push the question off the projector
    chosen.run()


def _name(listed: st.Page) -> str | None:
    """A course's app.py may also list Streamlit pages of its own."""
    return listed.name if isinstance(listed, Page) else None


def _lesson_page() -> str | None:
    """The file in pages/ that draws the chosen lab's lesson, or the list of labs. None if the lab has no lesson."""
    name = visitor.asked_lab()
    folder = visitor.lab_folders().get(name)
    if folder == course_folder():
        return "lesson"
    return "lab_lesson" if name == visitor.EVERY_LAB or (folder and visitor.has_lesson(folder)) else None


def _enter_the_lab(first: st.Page, listed: list[st.Page]) -> None:
    """`--lab`, or a link that names a lab and no page, opens that lab's lesson. One with no lesson opens on Run."""
    if visitor.opening_lab and not st.query_params:
        st.query_params["lab"] = visitor.link_name(visitor.opening_lab)
    run = next((each for each in listed if _name(each) == "run"), None)
    if run and _name(first) == "lesson" and not _lesson_page():
        st.switch_page(run, query_params=st.query_params.to_dict())
