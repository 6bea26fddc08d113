"""A run, a comparison or the lesson as one HTML file. Each function says what it removed."""

from collections.abc import Iterable
from typing import BinaryIO

from verifier_lab.agents.recording import Recording
from verifier_lab.board.comparing import compare
from verifier_lab.board.drawing import draw
from verifier_lab.board.export import Removal, write_page
from verifier_lab.labs import Lab
from verifier_lab.views.catalogue import summarize


def export_run(file: BinaryIO, recording: Recording, also: Iterable[str] = ()) -> Removal:
    return write_page(file, draw(recording, summarize(recording)), "A run", [recording.trace], also)


def export_comparison(file: BinaryIO, left: Recording, right: Recording, also: Iterable[str] = ()) -> Removal:
    comparison = compare((left, summarize(left)), (right, summarize(right)))
    return write_page(file, comparison, "Two runs compared", [left.trace, right.trace], also)


def export_lesson(file: BinaryIO, also: Iterable[str] = (), lab: Lab | None = None) -> Removal:
    from verifier_lab.views.lesson import build_lesson  # here, because a run's export needs no template engine

    lesson, traces = build_lesson(lab)
    return write_page(file, lesson, "The lesson", traces, also)
