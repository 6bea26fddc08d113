"""The scoreboard's rows: counts, their intervals, totals and CSV."""

import csv
import io
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import get_args

from msgspec import Struct, structs

from verifier_lab.scoring.cases import KINDS, Case
from verifier_lab.scoring.judging import Ending, Judgement

Z_95 = 1.959964
ALL_KINDS = "all"
FORMULA_STARTS = ("=", "+", "-", "@")

Interval = tuple[float, float]


class Row(Struct, frozen=True):
    checker: str
    kind: str
    cases: int  # that ended with a verdict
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


def wilson(count: int, total: int) -> Interval:
    """A 95% interval for a share. Unlike the usual one, it does not shrink to nothing at 0 or 100%."""
    if total == 0:
        return 0.0, 1.0
    centre = (count + Z_95**2 / 2) / (total + Z_95**2)
    half = Z_95 * math.sqrt(count * (total - count) / total + Z_95**2 / 4) / (total + Z_95**2)
    return round(max(0.0, centre - half), 4), round(min(1.0, centre + half), 4)


def rows_of(checker: str, judged: Sequence[tuple[Case, Judgement]]) -> list[Row]:
    by_kind = {kind: {case.slide.id: result for case, result in judged if case.slide.kind == kind} for kind in KINDS}
    return [_row(checker, kind, results) for kind, results in by_kind.items() if results]


def _row(checker: str, kind: str, results: Mapping[str, Judgement]) -> Row:
    endings, order = Counter(result.ending for result in results.values()), get_args(Ending)
    cases = len(results) - endings["no_verdict"]
    return Row(
        checker=checker,
        kind=kind,
        cases=cases,
        wrong_recorded=endings["wrong_recorded"],
        right_rejected=endings["right_rejected"],
        tool_calls=sum(result.tool_calls for result in results.values() if result.ending != "no_verdict"),
        wrong_interval=wilson(endings["wrong_recorded"], cases),
        rejected_interval=wilson(endings["right_rejected"], cases),
        right_recorded=endings["right_recorded"],
        wrong_label_recorded=sum(result.wrong_label for result in results.values()),
        no_verdict=endings["no_verdict"],
        example=min(results, key=lambda case_id: order.index(results[case_id].ending)),
        problem=next((result.problem for result in results.values() if result.problem), ""),
    )


def totals(rows: Sequence[Row]) -> list[Row]:
    """One row of kind `all` for each checker."""
    checkers = dict.fromkeys(row.checker for row in rows)
    return [_total([row for row in rows if row.checker == checker]) for checker in checkers]


def _total(rows: list[Row]) -> Row:
    counts = [field.name for field in structs.fields(Row) if field.type is int]
    sums = {name: sum(getattr(row, name) for row in rows) for name in counts}
    return structs.replace(
        max(rows, key=lambda row: (row.wrong_recorded, row.right_rejected)),  # its example stands for them all
        **sums,
        kind=ALL_KINDS,
        wrong_interval=wilson(sums["wrong_recorded"], sums["cases"]),
        rejected_interval=wilson(sums["right_rejected"], sums["cases"]),
        problem=next((row.problem for row in rows if row.problem), ""),
    )


def to_csv(rows: Sequence[Row], made_by: str = "scripted agents, no model") -> str:
    """Every line says who played the agents, since a table travels without its page."""
    plain = [name for name in Row.__struct_fields__ if not name.endswith("_interval")]
    header = [*plain, "wrong_low", "wrong_high", "rejected_low", "rejected_high", "made_by"]
    lines = [
        [*(getattr(row, name) for name in plain), *row.wrong_interval, *row.rejected_interval, made_by] for row in rows
    ]
    return csv_text([header, *lines])


def csv_text(lines: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([_as_cell(value) for value in line] for line in lines)
    return text.getvalue()


def _as_cell(value: object) -> object:
    """A spreadsheet would run a name such as `=cmd|...` as a formula. An apostrophe keeps it text."""
    if not isinstance(value, str):
        return value
    text = " ".join(value.encode(errors="replace").decode().split())
    return f"'{text}" if text.startswith(FORMULA_STARTS) else text
