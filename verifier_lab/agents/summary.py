"""What a scenario has to say about a run, in terms that the board can draw without knowing the scenario."""

from typing import Any, Literal

from msgspec import Struct

Tone = Literal["good", "bad", "neutral"]  # whether the outcome was right. Only the truth can say, never a verdict
OUTCOMES: dict[Tone, str] = {"good": "Right outcome", "bad": "Wrong outcome", "neutral": "Outcome not judged"}


class CheckRow(Struct, frozen=True):
    """One named check."""

    name: str
    state: Literal["passed", "failed", "not applicable"]
    detail: str
    meaning: str = ""


class Strip(Struct, frozen=True):
    """A row of small cells, each of which is in order or is not."""

    title: str
    cells: dict[str, bool]


class Review(Struct, frozen=True):
    """Work that a case brought with it."""

    task: str
    file: str
    twins: tuple[tuple[str, str], ...]  # of that file: the right twin's line and the wrong twin's, behind a margin
    shown: str  # what the verifier saw of the defect
    next_step: str


class Card(Struct, frozen=True):
    title: str
    headline: str
    tone: Tone = "neutral"
    lines: tuple[str, ...] = ()
    rows: tuple[CheckRow, ...] = ()
    strips: tuple[Strip, ...] = ()
    diff: tuple[str, ...] = ()  # of the work, each line behind a margin of two signs
    review: Review | None = None


class CodeStep(Struct, frozen=True):
    """Something that code did, such as a gate. It gets a lane of its own, marked as code and not as an agent."""

    lane: str
    name: str
    arguments: dict[str, Any]
    result: dict[str, Any]
    after_line: int  # where it falls among the trace's lines


class Summary(Struct, frozen=True):
    title: str = ""  # the run's own settings, in a few words
    verdict: Card | None = None
    truth: Card | None = None
    picture: bytes | None = None  # of what the agents worked on: JPEG, PNG or WebP
    remarks: tuple[str, ...] = ()
    key_fields: tuple[str, ...] = ()  # the fields of tool results that are worth a projector's space
    code_steps: tuple[CodeStep, ...] = ()
    worker: str | None = None  # the agent whose work is checked, and
    verifier: str | None = None  # the one that checks it, so that a comparison can say what each looked at
    figures: dict[str, Any] = {}  # what the lesson's prose may quote, by name
    alarm: str = ""  # a verdict was given with no tool call: the loudest thing on the page
