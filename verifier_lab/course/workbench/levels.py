"""The levels, as `lesson/levels.yaml` gives them. The top of that file explains each field."""

from collections import Counter
from collections.abc import Collection, Iterable
from typing import Annotated

import msgspec
import yaml
from msgspec import Meta, Struct

from verifier_lab.backfill.options import FAULTS
from verifier_lab.common.course import course_file
from verifier_lab.common.files import read_text
from verifier_lab.errors import BadInput
from verifier_lab.tissue.checks import CHECKS
from verifier_lab.tissue.scoreboard.words import KINDS
from verifier_lab.tissue.slides import known_slides

LEVELS_FILE = "lesson/levels.yaml"
MAX_BYTES = 500_000
MAX_PLOTTED = 100
FORMAT = 1
BLOT = "blot"
THE_FIVE = tuple(check.__name__ for check in CHECKS)

Id = Annotated[str, Meta(pattern=r"^[a-z][a-z0-9_]{0,39}$")]
Share = Annotated[float, Meta(ge=0, le=10)]


class Step(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, tag_field="kind"):
    id: Id
    goal: str
    start: str = ""
    hints: tuple[str, ...] = ()
    advice: dict[str, str] = {}  # for each way in which a try can fall short
    table: tuple[tuple[str, ...], ...] = ()  # what the code can read, with its headings first


class ReportStep(Step, frozen=True, kw_only=True, tag="report"):
    slide: str
    checks: tuple[str, ...] = THE_FIVE
    would_fail: str = ""  # a check that is off. Without one, a person judges whether the report misleads

    def __post_init__(self) -> None:
        _require("slide", [self.slide], [slide.kind for slide in known_slides()])
        _require("checks", self.checks, THE_FIVE)
        _require("would_fail", filter(None, [self.would_fail]), [name for name in THE_FIVE if name not in self.checks])


class ToolsStep(Step, frozen=True, kw_only=True, tag="tools"):
    slide: str

    def __post_init__(self) -> None:
        _require("slide", [self.slide], [slide.kind for slide in known_slides()])


class Plot(Struct, frozen=True, forbid_unknown_fields=True):
    name: Annotated[str, Meta(pattern=r"^[A-Za-z_]\w*$")]  # of a constant in the student's code
    low: float
    high: float
    step: Annotated[float, Meta(gt=0)]

    def __post_init__(self) -> None:
        if not 1 <= (self.high - self.low) / self.step <= MAX_PLOTTED:
            raise ValueError(f"From `low` to `high` must be 1 to {MAX_PLOTTED} steps")

    def values(self) -> list[float]:
        return [round(self.low + n * self.step, 10) for n in range(round((self.high - self.low) / self.step) + 1)]


class ChecksStep(Step, frozen=True, kw_only=True, tag="checks"):
    kinds: Annotated[tuple[str, ...], Meta(min_length=1)] = tuple(KINDS)
    look_at: tuple[str, ...] = ()
    misses: Share | None = None  # the most that is allowed, as a share of v2's
    rejections: Share | None = None  # the same
    clean_rejected: Share | None = None  # as a share of the clean slides
    plot: Plot | None = None

    def __post_init__(self) -> None:
        _require("kinds", self.kinds, [*KINDS, BLOT])
        _require("look_at", self.look_at, self.kinds)
        if (self.misses, self.rejections, self.clean_rejected) == (None, None, None):
            raise ValueError("Give the step a goal: `misses`, `rejections` or `clean_rejected`")


class MeasureStep(Step, frozen=True, kw_only=True, tag="measure"):
    right_enough: Annotated[float, Meta(gt=0, lt=1)]


class GateStep(Step, frozen=True, kw_only=True, tag="gate"):
    fault: str

    def __post_init__(self) -> None:
        _require("fault", [self.fault], FAULTS)


class Mistake(Struct, frozen=True, forbid_unknown_fields=True):
    label: str
    gets_through: bool
    reply: str


class RunStep(Step, frozen=True, kw_only=True, tag="run"):
    trace: str
    mistakes: Annotated[tuple[Mistake, ...], Meta(min_length=1)]


AnyStep = ReportStep | ToolsStep | ChecksStep | MeasureStep | GateStep | RunStep


class Level(Struct, frozen=True, forbid_unknown_fields=True):
    id: Id
    title: str
    text: str
    steps: Annotated[tuple[AnyStep, ...], Meta(min_length=1)]
    learned: str
    question: str = ""  # for a written answer
    in_order: bool = False


class Levels(Struct, frozen=True, forbid_unknown_fields=True):
    levels: Annotated[tuple[Level, ...], Meta(min_length=1)]
    format: int = FORMAT

    def __post_init__(self) -> None:
        """Work is kept by id, and handed in under a name that the slide or the kind of step gives."""
        handed_in = [step for step in self.steps if isinstance(step, ReportStep) and not step.would_fail]
        names = [f"levels have the id {level.id}" for level in self.levels]
        names += [f"steps have the id {step.id}" for step in self.steps]
        names += [f"reports to hand in are on the slide {step.slide}" for step in handed_in]
        names += ["steps write a gate" for step in self.steps if isinstance(step, GateStep)]
        [(name, count)] = Counter(names).most_common(1)
        if count > 1:
            raise ValueError(f"{count} {name}, and only one may")

    @property
    def steps(self) -> list[AnyStep]:
        return [step for level in self.levels for step in level.steps]


def read_levels() -> Levels:
    try:
        table = yaml.safe_load(read_text(course_file(LEVELS_FILE), MAX_BYTES, LEVELS_FILE))
        if isinstance(table, dict) and isinstance(table.get("format"), int) and table["format"] > FORMAT:
            raise BadInput(f"{LEVELS_FILE} is in format {table['format']}: open it with a newer Verifier Lab.")
        return msgspec.convert(table, Levels)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        advice = "Indent with spaces, and put text that holds a colon in quotes."
        raise BadInput(f"{LEVELS_FILE}, line {line}: {error.problem}. {advice}") from None
    except (yaml.YAMLError, msgspec.ValidationError, RecursionError) as error:
        raise BadInput(f"{LEVELS_FILE}: {str(error).replace('$.', '')}. Levels and steps count from 0 here.") from None


def _require(field: str, given: Iterable[str], allowed: Collection[str]) -> None:
    for name in given:
        if name not in allowed:
            raise ValueError(f"`{field}` has {name}, which is none of {', '.join(allowed)}")
