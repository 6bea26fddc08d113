"""A score as people read it: misses among wrong work, rejections among right work, and one verifier against another."""

import math
from collections import Counter
from collections.abc import Sequence

from verifier_lab.common.text import counted
from verifier_lab.labs.outcome import Ending
from verifier_lab.scoring.attempts import Series, side_by_side
from verifier_lab.scoring.rows import Interval, Row

TOO_FEW = "too few verdicts"
LEGEND = (
    "Missed: wrong work that got through, of all wrong work. Rejected: right work that was turned down, of all right "
    "work. Unchecked: a verdict with no tool call."
)
INTERVALS = "In brackets: 95% intervals, in which the repeats of a case count as one case."
CHANCE = 0.05  # a change that tossed coins would give more often than this is not shown
# Each kind of error: one of it, and several.
ERRORS: dict[Ending, tuple[str, str]] = {
    "wrong_recorded": ("miss", "misses"),
    "right_rejected": ("false rejection", "false rejections"),
}


def missed(row: Row, *, with_interval: bool = False) -> str:
    return _share(row, row.wrong_recorded, row.wrong_cases, row.missed_interval if with_interval else None)


def rejected(row: Row, *, with_interval: bool = False) -> str:
    return _share(row, row.right_rejected, row.right_cases, row.right_rejected_interval if with_interval else None)


def in_a_sentence(row: Row) -> str:
    if not row.has_enough_verdicts:
        return f"{row.checker} gave a verdict in only {row.cases} of {row.attempts} attempts."
    misses, rejections = f"{row.wrong_recorded} of {row.wrong_cases}", f"{row.right_rejected} of {row.right_cases}"
    return f"{row.checker} missed {misses} wrong, and rejected {rejections} right."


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
        by_chance = each.source != "scripted"  # a script leaves nothing to chance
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


def comparison(first: Series, second: Series) -> str:
    """What the second fixes, what it breaks, and whether these cases are enough to show it."""
    pairs = [pair for pair in side_by_side([first, second]) if all(each.has_a_verdict for each in pair)]
    if not pairs or not (first.total().has_enough_verdicts and second.total().has_enough_verdicts):
        return f"{first.title} and {second.title} cannot be compared: there are {TOO_FEW}."
    cases = len({one.case for one, _ in pairs})
    fixes: list[str] = []
    breaks: list[str] = []
    shown: list[str] = []
    unsure: list[str] = []
    for ending, (singular, plural) in ERRORS.items():
        gains: Counter[str] = Counter()  # by case, so that its repeats count once
        for one, other in pairs:
            gains[one.case] += (one.judgement.ending == ending) - (other.judgement.ending == ending)
        better, worse = sum(gain > 0 for gain in gains.values()), sum(gain < 0 for gain in gains.values())
        if better:
            fixes.append(counted(better, singular))
        if worse:
            breaks.append(counted(worse, singular))
        if _chance_of(better, worse) <= CHANCE:
            shown.append(plural)
        elif better or worse:
            unsure.append(plural)
    if not fixes and not breaks:
        return f"{second.title} makes the same errors as {first.title} on these {counted(cases, 'case')}."
    fixed = f"fixes {' and '.join(fixes) or 'nothing'}"
    broken = f"adds {' and '.join(breaks)}" if breaks else "breaks nothing"
    if not shown:
        doubt = f"With {counted(cases, 'case')}, that could be chance."
    elif unsure:
        doubt = f"{cases:,} cases show the change in {shown[0]}; that in {unsure[0]} could be chance."
    else:
        doubt = f"{cases:,} cases are enough to show that."
    return f"Against {first.title}, {second.title} {fixed}, and {broken}. {doubt}"


def _chance_of(better: int, worse: int) -> float:
    """The sign test: how often tossed coins would fall at least this unevenly."""
    tosses = better + worse
    return 2 * sum(math.comb(tosses, heads) for heads in range(min(better, worse) + 1)) / (1 << tosses)


def _share(row: Row, count: int, among: int, interval: Interval | None) -> str:
    if not row.has_enough_verdicts:
        return TOO_FEW
    if not among:
        return "–"
    return f"{count} of {among}" + (f" ({interval[0]:.0%} to {interval[1]:.0%})" if interval else "")
