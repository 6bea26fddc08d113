"""What is kept with a tissue run, so that a replay shows its own settings."""

from pathlib import PurePosixPath, PureWindowsPath

import msgspec
from msgspec import Struct

from verifier_lab.agents.recording import Recording
from verifier_lab.common.course import course_file
from verifier_lab.tissue.names import ANALYZE
from verifier_lab.tissue.request import ReportStyle
from verifier_lab.tissue.slides import known_slides
from verifier_lab.trace import Trace


class Truth(Struct, frozen=True):
    """What is really on a slide. No agent and no tool ever sees it."""

    label: str | None  # None when there is nothing to label
    description: str
    preview: str | None = None

    def picture(self) -> bytes | None:
        # The path may come from an uploaded trace, so only a shipped preview is ever read.
        shipped = self.preview in [slide.preview for slide in known_slides()]
        path = course_file(self.preview) if self.preview and shipped else None
        return path.read_bytes() if path and path.is_file() else None


class Settings(Struct, frozen=True):
    slide: str
    magnification: int
    threshold: float
    report: ReportStyle = "label-first"
    verifier: str | None = None
    truth: Truth | None = None

    def __str__(self) -> str:
        parts = [self.verifier, PurePosixPath(self.slide).name, f"{self.magnification}x", f"threshold {self.threshold}"]
        return " · ".join(filter(None, [*parts, self.report if self.report != "label-first" else None]))


def slide_analyzed(trace: Trace) -> str | None:
    """The file name of the last slide that the first agent to measure one did measure."""
    for lane in trace.lanes:
        if calls := [call for call in lane.tool_calls if call.name == ANALYZE and not call.is_error]:
            return PureWindowsPath(str(calls[-1].arguments.get("slide"))).name  # which reads either kind of slash
    return None


def truth_of(recording: Recording) -> Truth | None:
    if settings := settings_of(recording):
        return settings.truth
    name = slide_analyzed(recording.trace)  # a run that was started by hand holds no pixels, so a name has to do
    for slide in known_slides():
        if PurePosixPath(slide.file).name == name:
            return Truth(slide.truth, f"{slide.description} (Known by its file's name.)", slide.preview)
    return None


def settings_of(recording: Recording) -> Settings | None:
    try:
        return msgspec.convert(recording.opening.settings, Settings) if recording.opening else None
    except msgspec.ValidationError:
        return None
