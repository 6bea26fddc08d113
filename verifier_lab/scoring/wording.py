"""A score as people read it: misses among wrong work, and rejections among right work."""

from collections import Counter
from collections.abc import Sequence

from verifier_lab.common.text import counted
from verifier_lab.labs.cases import CAUGHT
from verifier_lab.scoring.attempts import GATE_NOTICE, PROGRAM_NOTICE, Series
from verifier_lab.scoring.rows import Interval, Row

TOO_FEW = "too few verdicts"
LEGEND = (
    "Missed: wrong work that got through, of all wrong work. Rejected: right work that was turned down, of all right "
    "work. Unchecked: a verdict with no tool call."
)
INTERVALS = "In brackets: 95% intervals, in which the repeats of a case count as one case."
ALL_CAUGHT = (
    "The tests catch every one of these defects. So a score shows only whether a verifier does as well as they do."
)


def missed(row: Row, *, with_interval: bool = False) -> str:
    return _share(row, row.wrong_recorded, row.wrong_cases, row.missed_interval if with_interval else None)


def rejected(row: Row, *, with_interval: bool = False) -> str:
    return _share(row, row.right_rejected, row.right_cases, row.right_rejected_interval if with_interval else None)


def in_a_sentence(row: Row) -> str:
    if not row.has_enough_verdicts or (row.no_verdict and not row.wrong_cases):
        return f"{row.checker} gave a verdict in only {row.cases} of {row.attempts} attempts."
    misses, rejections = f"{row.wrong_recorded} of {row.wrong_cases}", f"{row.right_rejected} of {row.right_cases}"
    silent = f" It gave no verdict in {row.no_verdict} of {row.attempts}." if row.no_verdict else ""
    return f"{row.checker} missed {misses} wrong, and rejected {rejections} right.{silent}"


def totals_table(series: Sequence[Series]) -> tuple[list[str], list[list[str]]]:
    """The headings and a line for each series, for a terminal or a page."""
    headings = ["Wrong work missed", "Right work rejected", "Unchecked", "No verdict"]
    has_twins = any(attempt.pair for each in series for attempt in each.attempts)
    if has_twins:
        headings.insert(2, "Pairs told apart")
    counts_tokens = any(each.casting for each in series)  # only our own loop does
    headings += ["Tokens a case", "Seconds a case"] if counts_tokens else ["Tool calls a case"]
    lines = []
    for each in series:
        row = each.total()
        # A script leaves nothing to chance, but twins are a sample of the slips that it could meet.
        by_chance = each.source != "scripted" or (has_twins and each.made_by != GATE_NOTICE)
        line = [missed(row, with_interval=by_chance), rejected(row, with_interval=by_chance)]
        if has_twins:
            line.append(_share(row, row.told_apart, row.pairs, None))
        line += [f"{row.unchecked} of {row.cases}" if row.cases else "–", f"{row.no_verdict} of {row.attempts}"]
        if counts_tokens and not each.casting:
            line += ["–", "–"]
        elif counts_tokens:
            line.append("not reported" if row.tokens is None else f"{row.tokens / row.attempts:,.0f}")
            line.append(f"{(row.seconds or 0) / row.attempts:.1f}")
        else:
            line.append(f"{row.tool_calls / row.cases:.1f}" if row.cases else "–")
        lines.append(line)
    return headings, lines


def uncounted(series: Sequence[Series]) -> str:
    """Why the wrong and the right work may not add up to all the cases."""
    row = series[0].total()
    count = row.cases - row.wrong_cases - row.right_cases
    return f"In {counted(count, 'case')} the work was neither right nor wrong, as when it declines." if count else ""


def why_no_verdict(series: Series) -> list[str]:
    reasons = Counter(attempt.reason for attempt in series.attempts if attempt.reason)
    return [f"No verdict from {series.verifier}, {count}x: {reason}" for reason, count in reasons.most_common(5)]


def switched_on(checks: Sequence[str]) -> str:
    return f"Switched on in checks/: {', '.join(checks)}. This changes every verifier that has check_report."


def what_twins_show(series: Sequence[Series]) -> list[str]:
    """Nothing, if the cases are no twins."""
    twins = {attempt.case: attempt for each in series for attempt in each.attempts if attempt.pair}
    if not twins:
        return []
    pairs = len({attempt.pair for attempt in twins.values()})
    sentences = [
        f"A coin would miss half of the wrong work, reject half of the right, and tell apart {pairs / 4:g} of "
        f"{counted(pairs, 'pair')}.",
        "A perfect score shows only that plain slips are caught.",
        "A right twin is only known to pass its tests, so one that is rejected may hold a real bug.",
    ]
    commands = [each.total() for each in series if each.made_by == PROGRAM_NOTICE]
    if any(row.right_rejected == row.right_cases > 0 for row in commands):
        sentences.append("A command rejected all the right work. It may have crashed, so read what it printed.")
    if all(attempt.kind == CAUGHT for attempt in twins.values()):
        sentences.append(ALL_CAUGHT)
    return sentences


def _share(row: Row, count: int, among: int, interval: Interval | None) -> str:
    if not row.has_enough_verdicts:
        return TOO_FEW
    if not among:
        return "–"
    return f"{count} of {among}" + (f" ({interval[0]:.0%} to {interval[1]:.0%})" if interval else "")
