"""What the browser is given to draw. It treats every string as text."""

from typing import Literal

from msgspec import Struct

from verifier_lab.agents.faults import Fault
from verifier_lab.agents.summary import Card


class Item(Struct, omit_defaults=True):
    """One card in a lane, and one step of the player."""

    kind: Literal["call", "handoff", "answer", "say", "user", "hook", "system", "covered", "thought", "draft"]
    step: int = 0  # from 1, across all lanes
    name: str = ""
    full_name: str = ""  # where it differs: `mcp__github__create_issue`
    arguments: dict[str, str] = {}
    text: str | None = None  # a call's result, or the words themselves
    said: str = ""  # what the agent said just before this call
    trouble: Literal["", "error", "denied"] = ""
    to: int | None = None  # the lane that a hand-off starts
    files: list[str] = []  # paths from earlier tool results that a hand-off passes on
    same_as: int | None = None  # another lane that had already seen what this call saw


class Band(Struct, omit_defaults=True):
    """A lane as it is drawn."""

    name: str
    items: list[Item]
    depth: int = 0
    parent: int | None = None
    is_code: bool = False
    repeats: int | None = None  # another lane that had already seen all that this one saw
    repeats_how: Literal["arguments", "calls", ""] = ""  # with the very same arguments, the same tools, or otherwise
    task: str = ""
    absent: str = ""  # says that the trace does not hold all of its calls
    all_calls: int | None = None  # how many it made, when a filter hides some
    played_by: str = ""  # in a run that a model and scripts share


class ReviewedCall(Struct, omit_defaults=True):
    """One call of a verifier, and what the audit made of it."""

    tool: str
    saw: str
    path: str = ""
    reason: str = ""


class Review(Struct):
    """The audit of one verifier and its worker."""

    verifier: str
    worker: str
    finding: str
    concerns: list[str]  # each with its next step
    facts: list[str]
    looks: list[ReviewedCall]


class Board(Struct, tag="run", tag_field="view"):
    source: str
    title: str
    lanes: list[Band]
    running: bool = False
    figures: list[str] = []  # duration and cost, where the run states them
    fault: Fault | None = None
    remarks: list[str] = []
    verdict: Card | None = None
    truth: Card | None = None
    picture: str | None = None  # a data: URI
    key_fields: tuple[str, ...] = ()
    alarm: str = ""
    outline: bool = False  # it holds none of the run's text
    reviews: list[Review] = []  # only in an export: the app has a tab for the audit


class Prediction(Struct):
    label: str
    right: bool
    reply: str


class Topic(Struct):
    question: str
    answer: str


class Link(Struct):
    label: str
    page: str  # of the app: `/run?tab=c`
    text: str = ""


class Chapter(Struct):
    title: str
    text: str
    board: Board | None
    opens_at: int  # the step at which the question is asked
    question: str
    choices: list[Prediction]
    takeaway: str
    topics: list[Topic]
    table: list[list[str]] = []  # its headings first. A cell that begins with `??` waits for the answer
    evidence_at: int = 0  # the step that is shown again beside the answer
    links: list[Link] = []
    plot: bool = False  # the table is drawn as lines
    footnote: str = ""
    short_route: bool = False  # it is part of the ten-minute route


class Lesson(Struct, tag="lesson", tag_field="view"):
    chapters: list[Chapter]
    about: str = ""  # what it is for, said on its first screen
    addresses: dict[str, str] = {}  # for an export: where a page of the app, such as `/workbench`, is found beside it
