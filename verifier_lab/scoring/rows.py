"""The scoreboard's rows: counts, their intervals, totals and CSV."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from operator import attrgetter
from typing import TYPE_CHECKING, Any, get_args

from msgspec import Struct, structs

from verifier_lab.common.tables import csv_text
from verifier_lab.labs.outcome import Ending

if TYPE_CHECKING:
    import pandas

Z_95 = 1.959964
ALL_KINDS = "all"

Interval = tuple[float, float]


class Judgement(Struct, frozen=True):
    """What is counted of one attempt."""

    ending: Ending
    wrong_label: bool  # a label that is not the true one was recorded
    tool_calls: int
    problem: str = ""  # a student's check broke
    unchecked: bool = False  # the verifier gave its verdict with no tool call
    tokens: int | None = None  # that a model read and wrote
    seconds: float | None = None  # spent waiting for a model
    repaired: bool = False  # right work was recorded, but it was wrong until it was checked

    @property
    def had_wrong_work(self) -> bool:
        return self.repaired or self.ending in ("wrong_recorded", "wrong_stopped")

    @property
    def had_right_work(self) -> bool:
        return not self.repaired and self.ending in ("right_recorded", "right_rejected")


class Row(Struct, frozen=True):
    checker: str
    kind: str
    cases: int  # that ended with a verdict; each repeat counts
    wrong_recorded: int
    right_rejected: int
    tool_calls: int  # by every agent, over all the cases
    wrong_interval: Interval  # 95%, for wrong_recorded / cases
    rejected_interval: Interval
    right_recorded: int
    wrong_label_recorded: int  # those of wrong_recorded whose label is not the true one
    no_verdict: int  # counted nowhere else
    example: str  # the id of a case: one that went wrong, if any did
    problem: str  # why a student's check broke, if one did
    model: str | None = None  # None for scripts
    calls_required: bool = False
    unchecked: int = 0  # verdicts that a verifier gave with no tool call
    distinct_cases: int = 0  # `cases`, with the repeats of one case counted once
    tokens: int | None = None  # over all attempts, those with no verdict too
    seconds: float | None = None
    wrong_cases: int = 0  # those of `cases` whose work was wrong
    right_cases: int = 0
    distinct_wrong_cases: int = 0
    distinct_right_cases: int = 0
    missed_interval: Interval = (0.0, 1.0)  # 95%, for wrong_recorded / wrong_cases
    right_rejected_interval: Interval = (0.0, 1.0)  # 95%, for right_rejected / right_cases
    pairs: int = 0  # of twins that both got a verdict
    told_apart: int = 0

    @property
    def attempts(self) -> int:
        return self.cases + self.no_verdict

    @property
    def has_enough_verdicts(self) -> bool:
        """A verifier that seldom answers seldom errs, and must not look like the best."""
        return self.cases >= self.no_verdict


def wilson(count: float, total: int) -> Interval:
    """A 95% interval for a share. Unlike the usual one, it does not shrink to nothing at 0 or 100%."""
    if total == 0:
        return 0.0, 1.0
    centre = (count + Z_95**2 / 2) / (total + Z_95**2)
    half = Z_95 * math.sqrt(count * (total - count) / total + Z_95**2 / 4) / (total + Z_95**2)
    return round(max(0.0, centre - half), 4), round(min(1.0, centre + half), 4)


def rows_by_kind(checker: str, judged: Sequence[tuple[str, str, Judgement]]) -> list[Row]:
    """From the kind, the case and the judgement of each attempt."""
    by_kind = defaultdict(list)
    for kind, case, result in judged:
        by_kind[kind].append((case, result))
    return [_row(checker, kind, attempts) for kind, attempts in by_kind.items()]


def _row(checker: str, kind: str, attempts: Sequence[tuple[str, Judgement]]) -> Row:
    results = [result for _, result in attempts]
    endings = Counter(result.ending for result in results)
    order = get_args(Ending)
    cases = len(results) - endings["no_verdict"]
    wrong = [case for case, result in attempts if result.had_wrong_work]
    right = [case for case, result in attempts if result.had_right_work]
    row = Row(
        checker=checker,
        kind=kind,
        cases=cases,
        wrong_recorded=endings["wrong_recorded"],
        right_rejected=endings["right_rejected"],
        tool_calls=sum(result.tool_calls for result in results if result.ending != "no_verdict"),
        wrong_interval=(0.0, 1.0),
        rejected_interval=(0.0, 1.0),
        right_recorded=endings["right_recorded"],
        wrong_label_recorded=sum(result.wrong_label for result in results),
        no_verdict=endings["no_verdict"],
        example=min(attempts, key=lambda attempt: order.index(attempt[1].ending))[0],
        problem=next((result.problem for result in results if result.problem), ""),
        unchecked=sum(result.unchecked for result in results),
        distinct_cases=len({case for case, result in attempts if result.ending != "no_verdict"}),
        wrong_cases=len(wrong),
        right_cases=len(right),
        distinct_wrong_cases=len(set(wrong)),
        distinct_right_cases=len(set(right)),
        **_usage(results),
    )
    return _with_intervals(row)


def _with_intervals(row: Row) -> Row:
    return structs.replace(
        row,
        wrong_interval=_interval(row.wrong_recorded, row.cases, row.distinct_cases),
        rejected_interval=_interval(row.right_rejected, row.cases, row.distinct_cases),
        missed_interval=_interval(row.wrong_recorded, row.wrong_cases, row.distinct_wrong_cases),
        right_rejected_interval=_interval(row.right_rejected, row.right_cases, row.distinct_right_cases),
    )


def _interval(count: int, attempts: int, distinct_cases: int) -> Interval:
    """Repeats of one case are not new evidence about other cases, so the sample is as large as the distinct ones."""
    return wilson(count * distinct_cases / attempts if attempts else 0, distinct_cases)


def _usage(parts: Sequence[Judgement] | Sequence[Row]) -> dict[str, Any]:
    """Sums of tokens and seconds, and None where nobody counted them."""
    known = {name: [getattr(p, name) for p in parts if getattr(p, name) is not None] for name in ("tokens", "seconds")}
    return {name: round(sum(values), 3) if values else None for name, values in known.items()}


def totals(rows: Sequence[Row]) -> list[Row]:
    """One row of kind `all` for each checker."""
    checkers = dict.fromkeys(row.checker for row in rows)
    return [_total([row for row in rows if row.checker == checker]) for checker in checkers]


def _total(rows: list[Row]) -> Row:
    counts = [name for name, kind in Row.__annotations__.items() if kind is int]
    sums = {name: sum(getattr(row, name) for row in rows) for name in counts}
    total = structs.replace(
        max(rows, key=lambda row: (row.wrong_recorded, row.right_rejected)),  # its example stands for them all
        **sums,
        **_usage(rows),
        kind=ALL_KINDS,
        problem=next((row.problem for row in rows if row.problem), ""),
    )
    return _with_intervals(total)


def to_csv(rows: Sequence[Row], made_by: str = "scripted agents, no model") -> str:
    """Every line says who played the agents, since a table travels without its page."""
    fields = [name for name in Row.__struct_fields__ if not name.endswith("_interval")]
    first, last = fields[: fields.index("model")], fields[fields.index("model") :]  # released columns keep their place
    header = [*first, "wrong_low", "wrong_high", "rejected_low", "rejected_high", "made_by", *last]
    header += ["missed_low", "missed_high", "right_rejected_low", "right_rejected_high"]
    lines = []
    for row in rows:
        line = [*attrgetter(*first)(row), *row.wrong_interval, *row.rejected_interval, made_by, *attrgetter(*last)(row)]
        lines.append([*line, *row.missed_interval, *row.right_rejected_interval])
    return csv_text([header, *lines])


def to_dataframe(rows: Sequence[Row]) -> "pandas.DataFrame":
    import pandas

    return pandas.DataFrame([structs.asdict(row) for row in rows], columns=list(Row.__struct_fields__))
