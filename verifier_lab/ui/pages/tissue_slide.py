"""Choosing the slide and its settings, which Paths A, B and C share."""

import io
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import streamlit as st
from PIL import Image

from verifier_lab.board.drawing import data_uri
from verifier_lab.common.course import course_folder
from verifier_lab.common.files import version_of
from verifier_lab.course.classroom.workspace import Workspace
from verifier_lab.errors import LabError
from verifier_lab.tissue.images import read_image
from verifier_lab.tissue.measurement import (
    DEFAULT_MAGNIFICATION,
    DEFAULT_THRESHOLD,
    MAGNIFICATIONS,
    parse_magnification,
    parse_threshold,
)
from verifier_lab.tissue.measuring import overlay
from verifier_lab.tissue.request import ReportStyle
from verifier_lab.tissue.scenario import Slide, load_slide, slide_from_bytes
from verifier_lab.tissue.slides import MAX_IMAGE_BYTES, known_slides
from verifier_lab.ui import links
from verifier_lab.ui.text import say
from verifier_lab.ui.upload_box import upload_box
from verifier_lab.ui.visitor import workspace

FIRST_SLIDE = "fold_artifact"
UPLOADED = "upload:"
PREVIEW_PIXELS = 320
STYLES: dict[ReportStyle, str] = {
    "label-first": "Label first",
    "caveat-first": "Caveat first",
    "decline": "Decline if in doubt",
}


@dataclass(frozen=True)
class Choices:
    slide: Slide
    slide_name: str  # a shipped slide's kind, or `upload:NAME`
    magnification: int
    threshold: float


def show_slide_menu() -> None:
    titles = {name: f"Slide: {title}" for name, (title, _) in _slides().items()}
    look = {"format_func": titles.get, "label_visibility": "collapsed", "width": 200}
    links.choice(st.selectbox, "slide", "Slide", titles, FIRST_SLIDE, **look)


def show_options(*, with_report: bool = False) -> None:
    with st.popover("Options", key="slide_options"), st.container(gap="xsmall", width=340):
        look = {"format_func": "{}x".format, "required": True, "width": "stretch"}
        key = links.restore("magnification", DEFAULT_MAGNIFICATION, parse_magnification)
        magnification = links.control(st.segmented_control, "Magnification", MAGNIFICATIONS, key=key, **look)
        links.publish(key, magnification, DEFAULT_MAGNIFICATION)
        key = links.restore("threshold", DEFAULT_THRESHOLD, parse_threshold)
        hint = "Darker tissue counts as damage."
        threshold = links.control(st.slider, "Damage threshold", 0.0, 1.0, step=0.01, key=key, help=hint)
        links.publish(key, round(threshold, 4), DEFAULT_THRESHOLD)
        if with_report:
            label = "How the analyst words its report"
            links.choice(st.radio, "report", label, STYLES, "label-first", format_func=STYLES.get)
        _upload(st.session_state.slide)


@contextmanager
def beside_the_slide() -> Iterator[None]:
    """The chosen slide's picture, and beside it what the block draws."""
    now = current_choices()
    path = _slides()[now.slide_name][1]
    with st.container(horizontal=True, gap="medium", key="slide_and_words"):
        with st.container(gap="xxsmall", width=PREVIEW_PIXELS):
            picture = st.empty()
            marked = st.toggle("Mark counted damage", value=True, key="overlay", persist_state="session")
            uri = _preview(path, version_of(path), (now.magnification, now.threshold) if marked else None)
            picture.html(f'<img class="slide" src="{uri}" alt="The slide">')
        with st.container(gap="small"):
            yield
            say("The slides that come with the course are synthetic. Nothing here is clinical.", "quiet")


def current_choices() -> Choices:
    """A button's callback has to ask again: a control may have changed since the page was drawn."""
    state = st.session_state
    slides = _slides()
    if state.slide not in slides:
        raise LabError("That slide has been removed. Choose another.")
    path = slides[state.slide][1]
    return Choices(_slide(path, version_of(path)), state.slide, state.magnification, round(state.threshold, 4))


def _slides() -> dict[str, tuple[str, Path]]:
    slides = {known.kind: (known.title, course_folder() / known.file) for known in known_slides()}
    return slides | {UPLOADED + name: (name, path) for name, path in workspace().uploads().items()}


def _upload(chosen: str) -> None:
    box = f"slide_upload_{st.session_state.setdefault('slides_removed', 0)}"  # a new key empties the box

    def keep() -> None:
        if file := st.session_state.get(box):
            try:
                st.session_state.slide = UPLOADED + keep_slide(workspace(), file.name, file.getvalue())
            except LabError as error:
                st.session_state.slide_problem = str(error)

    def remove() -> None:
        try:
            workspace().remove_upload(chosen.removeprefix(UPLOADED))
        except LabError as error:
            st.session_state.slide_problem = str(error)
            return
        st.session_state.slides_removed += 1
        for cache in (_slide, _thumbnail, _preview):
            cache.clear()

    if problem := st.session_state.pop("slide_problem", None):
        say(problem, "error")  # here, because on a phone this menu covers the page
    label = "Your own PGM, PNG, JPEG or TIFF"
    upload_box(label, MAX_IMAGE_BYTES, key=box, on_change=keep)
    if chosen.startswith(UPLOADED):
        st.button("Remove this slide", on_click=remove)


def keep_slide(own: Workspace, name: str, data: bytes) -> str:
    own.check_upload(len(data))
    if own.limits:
        read_image(data, name, own.limits.pixels)
    return own.keep_upload(slide_from_bytes(data, name).path, data)


@st.cache_resource(max_entries=16, ttl=600, show_spinner=False)
def _slide(path: Path, version: Hashable) -> Slide:
    return load_slide(path)


@st.cache_resource(max_entries=16, ttl=600, show_spinner=False)
def _thumbnail(path: Path, version: Hashable) -> Image.Image:
    slide = _slide(path, version)
    colour = slide.truth.picture() if slide.truth else None
    small = read_image(colour or slide.data, path.name).convert("RGB")
    small.thumbnail((PREVIEW_PIXELS, PREVIEW_PIXELS))
    return small


@st.cache_resource(max_entries=512, ttl=600, show_spinner=False)  # about 40 kB each: one a student, in any room
def _preview(path: Path, version: Hashable, settings: tuple[int, float] | None) -> str:
    shown = _thumbnail(path, version).copy()  # saving writes on the object, and visitors share it
    if settings:
        shown = overlay(read_image(_slide(path, version).data, path.name), *settings, on=shown)
    jpeg = io.BytesIO()
    shown.save(jpeg, "JPEG", quality=80)
    return data_uri(jpeg.getvalue())
