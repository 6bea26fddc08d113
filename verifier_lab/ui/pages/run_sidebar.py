"""The Run page's sidebar: the slide, its settings and the verifier."""

import io
from collections.abc import Hashable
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
from verifier_lab.tissue.scenario import Slide, load_slide, slide_from_bytes
from verifier_lab.tissue.slides import MAX_IMAGE_BYTES, known_slides
from verifier_lab.ui import links
from verifier_lab.ui.text import say
from verifier_lab.ui.upload_box import upload_box
from verifier_lab.ui.verifier_menu import VerifierMenu
from verifier_lab.ui.visitor import workspace

FIRST_SLIDE = "fold_artifact"
UPLOADED = "upload:"
PREVIEW_PIXELS = 320


@dataclass(frozen=True)
class Choices:
    slide: Slide
    slide_name: str  # a shipped slide's kind, or `upload:NAME`
    magnification: int
    threshold: float


def sidebar(verifiers: VerifierMenu) -> Choices:
    with st.container(gap="xsmall"):
        name, path = _choose_slide()
        picture = st.container(gap="xxsmall")
        key = links.restore("magnification", DEFAULT_MAGNIFICATION, parse_magnification)
        links.control(
            st.segmented_control,
            "Magnification",
            MAGNIFICATIONS,
            format_func="{}x".format,
            key=key,
            required=True,
            width="stretch",
        )
        key = links.restore("threshold", DEFAULT_THRESHOLD, parse_threshold)
        links.control(
            st.slider, "Damage threshold", 0.0, 1.0, step=0.01, key=key, help="Darker tissue counts as damage."
        )
        verifiers.show(st.radio)
        verifiers.show_warnings()
        verifiers.show_installation()
        _upload(name)
        choices = current_choices()
        settings = (
            links.publish("magnification", choices.magnification, DEFAULT_MAGNIFICATION),
            links.publish("threshold", choices.threshold, DEFAULT_THRESHOLD),
        )
        with picture:
            marked = st.toggle("Mark counted damage", value=True, key="overlay")
            uri = _preview(path, version_of(path), settings if marked else None)
            st.html(f'<img src="{uri}" alt="The slide" style="width: 100%; max-height: 29vh; object-fit: contain">')
    return choices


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


def _choose_slide() -> tuple[str, Path]:
    slides = _slides()
    label = "Slide (synthetic, not clinical)"
    name = links.choice(st.selectbox, "slide", label, slides, FIRST_SLIDE, format_func=lambda name: slides[name][0])
    return name, slides[name][1]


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
        say(problem, "error")  # here, because on a phone the sidebar covers the page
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
