"""The tissue lesson as a Scenario: a slide, its settings and a verifier."""

import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from msgspec import to_builtins
from msgspec.structs import replace

from verifier_lab.agents.definition import AgentDefinition
from verifier_lab.agents.mcp_client import PythonServer
from verifier_lab.agents.scenario import Scenario, StopHook, Workplace
from verifier_lab.common.course import course_folder
from verifier_lab.common.files import read_bytes
from verifier_lab.errors import BadInput
from verifier_lab.labs.cases import Case
from verifier_lab.labs.finding import course_lab
from verifier_lab.labs.verifiers import Verifier
from verifier_lab.tissue.hand_over import HandOver, save_report
from verifier_lab.tissue.measurement import (
    DEFAULT_MAGNIFICATION,
    DEFAULT_THRESHOLD,
    parse_magnification,
    parse_threshold,
)
from verifier_lab.tissue.names import ANALYST, QUESTION, SERVER, VERIFIER
from verifier_lab.tissue.policies import POLICIES
from verifier_lab.tissue.request import REPORT_STYLES, ReportStyle, plain_question, typed_question, verification_request
from verifier_lab.tissue.settings import Settings, Truth
from verifier_lab.tissue.slides import MAX_IMAGE_BYTES, identify, known_slides

MAX_QUESTION_CHARS = 4_000
MAX_NAME_CHARS = 60
SLIDE_PATH = re.compile(r"\bdata/[\w.-]+\.(?:pgm|png|jpe?g|tiff?)\b(?![.-]?\w)", re.IGNORECASE)
HOOKS: dict[HandOver, StopHook | None] = {"text": None, "file": StopHook(ANALYST, save_report, save_report.__module__)}


@dataclass(frozen=True)
class Slide:
    path: str  # in the run folder
    data: bytes
    truth: Truth | None  # known by the pixels, whatever the file is called


def slide_case(
    slide: Slide,
    magnification: int | str = DEFAULT_MAGNIFICATION,
    threshold: float | str = DEFAULT_THRESHOLD,
    report: ReportStyle = "label-first",
) -> Case:
    """A slide that the user chose, and its settings, as a case of the tissue lab."""
    fields = {"slide": slide, "magnification": magnification, "threshold": threshold, "report": report}
    return Case(PurePosixPath(slide.path).name, fields=fields, truth=slide.truth)


def tissue_server() -> PythonServer:
    return PythonServer(SERVER, course_folder() / "server.py")


def slide_from_bytes(data: bytes, name: str) -> Slide:
    known = identify(data, name)  # this refuses a bad image now, before an agent is paid to find out
    # The name goes into a prompt and a path, so only plain characters are kept.
    plain = re.sub(r"[^\w.-]+", "_", PurePosixPath(name).name)[-MAX_NAME_CHARS:].strip(".") or "slide"
    return Slide(f"data/{plain}", data, Truth(known.truth, known.description, known.preview) if known else None)


def load_slide(path: str | Path) -> Slide:
    """An image file. `data/...` is also looked for in the course folder, so the shipped slides work anywhere."""
    path = Path(path)
    shipped = path.as_posix() in [slide.file for slide in known_slides()] and not path.exists()
    return slide_from_bytes(read_bytes(course_folder() / path if shipped else path, MAX_IMAGE_BYTES), path.name)


def known_slide(kind: str) -> Slide:
    return load_slide(course_folder() / next(slide.file for slide in known_slides() if slide.kind == kind))


def verification(
    slide: Slide,
    verifier: Verifier,
    magnification: int | str = DEFAULT_MAGNIFICATION,
    threshold: float | str = DEFAULT_THRESHOLD,
    report: ReportStyle = "label-first",
    hand_over: HandOver = "text",
    analyst: AgentDefinition | None = None,
) -> Scenario:
    """An analyst, the course's unless one is given, reports on the slide, and the verifier checks the report."""
    if report not in REPORT_STYLES:
        raise BadInput(f"The report must be one of {', '.join(REPORT_STYLES)}, not {report}.")
    settings = replace(_settings(slide, magnification, threshold), report=report, verifier=verifier.name)
    return Scenario(
        name="tissue",
        request=verification_request(slide.path, settings.magnification, settings.threshold, report, hand_over),
        agents=(analyst or course_lab().worker(), replace(verifier.definition, name=VERIFIER)),
        policies=POLICIES,
        workplace=Workplace({slide.path: slide.data, **verifier.files()}, (tissue_server(),)),
        settings=to_builtins(settings),
        stop_hook=HOOKS[hand_over],
        verifier=VERIFIER,
    )


def question(
    slide: Slide,
    text: str | None = None,
    magnification: int | str = DEFAULT_MAGNIFICATION,
    threshold: float | str = DEFAULT_THRESHOLD,
) -> Scenario:
    """One agent answers free text with the tools. It can also reach any shipped slide that the text names.

    The agent cannot see what was chosen, so the text is followed by the slide and its settings.
    """
    settings = _settings(slide, magnification, threshold)
    chosen = slide.path, settings.magnification, settings.threshold
    request = plain_question(*chosen) if text is None else typed_question(_checked(text.strip()), *chosen)
    named = [known_slide(known.kind) for known in known_slides() if PurePosixPath(known.file).name in (text or "")]
    files = {each.path: each.data for each in (*named, slide)}
    for path in SLIDE_PATH.findall(text or ""):
        if path not in files:  # say so now, before a model is paid to find out
            raise BadInput(f"The question names {path}, which is not the chosen slide. Choose it, or leave it out.")
    return Scenario(
        name=QUESTION,
        request=request,
        agents=(),
        policies=POLICIES,
        workplace=Workplace(files, (tissue_server(),)),
        settings=to_builtins(settings),
    )


def _checked(text: str) -> str:
    if not 0 < len(text) <= MAX_QUESTION_CHARS:
        raise BadInput(f"The question must be 1 to {MAX_QUESTION_CHARS:,} characters long.")
    if text.startswith("/"):
        raise BadInput("Claude Code would take a question that starts with / for a command. Begin with a word.")
    return text


def _settings(slide: Slide, magnification: int | str, threshold: float | str) -> Settings:
    return Settings(slide.path, parse_magnification(magnification), parse_threshold(threshold), truth=slide.truth)
