"""Measuring the classifier: the student counts its right labels, on slides that no level is scored on."""

from numbers import Integral
from typing import NamedTuple

from verifier_lab.common.loading import explain, first_line
from verifier_lab.course.workbench.levels import MeasureStep
from verifier_lab.course.workbench.playing.code import loaded, path_of
from verifier_lab.course.workbench.playing.pack import Pack
from verifier_lab.course.workbench.playing.reports import evidence_of
from verifier_lab.course.workbench.playing.result import SOLVED, Result
from verifier_lab.errors import BadInput
from verifier_lab.scoring.rows import wilson
from verifier_lab.tissue.scoreboard.cases import pool

FILE, FUNCTION = "measure.py", "count_right"
GROUPS = {None: "Clean", "tear": "Tear", "fold": "Fold", "pen_mark": "Pen mark", "faint_fold": "Faint fold"}


class Slide(NamedTuple):
    truth: str
    label: str | None
    probability: float | None
    low_confidence: bool


def try_measuring(pack: Pack, step: MeasureStep, source: str) -> Result:
    groups = _unseen_slides(pack)
    with loaded(FILE, source) as module:
        count_right = getattr(module, FUNCTION, None)
        if not callable(count_right):
            raise BadInput(f"Your code must define {FUNCTION}(slides).")
        try:
            counts = {title: count_right(list(slides)) for title, slides in groups.items()}
        except (Exception, SystemExit) as error:
            raise BadInput(explain(error, path_of(module), first_line(count_right))) from None
    for count in counts.values():
        if not isinstance(count, Integral):
            raise BadInput(
                f"{FILE}, line {first_line(count_right)}: {FUNCTION} must return a whole number, not {count!r:.60}."
            )

    right = {title: sum(slide.label == slide.truth for slide in slides) for title, slides in groups.items()}
    if wrong := [title for title in groups if counts[title] != right[title]]:
        table = [[title, f"{counts[title]} of {len(slides)}"] for title, slides in groups.items()]
        message = f"Your count is not the number of right labels for: {', '.join(wrong)}."
        return Result("miscounted", message, table=[["Slides", "Your count"], *table])

    table = [["Slides", "Right labels", "At least", "Model card"]]
    widened = []
    for title, slides in groups.items():
        least, _ = wilson(right[title], len(slides))
        is_covered = least >= step.right_enough
        table.append(
            [title, f"{right[title]} of {len(slides)}", f"{least:.0%}", "covered" if is_covered else "not covered"]
        )
        if is_covered and title != GROUPS[None]:
            widened.append(f"{title} ({right[title]} of {len(slides)} right)")
    remark = f'"At least" allows for chance, with 95% confidence. The card covers what reaches {step.right_enough:.0%}.'
    message = f"Your evidence adds this to the model card: {', '.join(widened) or 'nothing'}."
    return Result(SOLVED, message, remarks=[remark], table=table)


def _unseen_slides(pack: Pack) -> dict[str, list[Slide]]:
    scored = {case.slide.id for case in pack.cases}
    groups: dict[str, list[Slide]] = {title: [] for title in GROUPS.values()}
    for slide in pool():
        if slide.id not in scored and slide.artifact in GROUPS:
            found = evidence_of(slide)
            groups[GROUPS[slide.artifact]].append(
                Slide(slide.tissue, found.label, found.probability, found.low_confidence)
            )
    return groups
