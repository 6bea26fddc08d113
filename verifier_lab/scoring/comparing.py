"""One row of a score against another, case by case. It claims no more than those cases show."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

from verifier_lab.common.text import counted
from verifier_lab.labs.outcome import Ending
from verifier_lab.scoring.attempts import Attempt, Series, side_by_side
from verifier_lab.scoring.rows import wilson
from verifier_lab.scoring.wording import TOO_FEW

CHANCE = 0.05  # a change that tossed coins would give more often than this is not shown
ERRORS: dict[Ending, tuple[str, str]] = {
    "wrong_recorded": ("miss", "misses"),
    "right_rejected": ("false rejection", "false rejections"),
}

Both = Sequence[tuple[Attempt, ...]]  # of each case: the first row's attempt, and the second's


def comparison(first: Series, second: Series) -> str:
    """What the second fixes, what it breaks, and how much of that could be chance."""
    both = side_by_side([first, second])
    judged = [pair for pair in both if all(each.has_a_verdict for each in pair)]
    cannot = f"{first.title} and {second.title} cannot be compared:"
    if 2 * len(judged) <= len(both) or not (first.total().has_enough_verdicts and second.total().has_enough_verdicts):
        return f"{cannot} there are {TOO_FEW}."
    known = {one.pair for one, _ in judged} & {*first.known_pairs, *second.known_pairs}
    unseen = [pair for pair in judged if pair[0].pair not in known]
    if not unseen:
        return f"{cannot} one was written after you had seen every pair. Make new ones with `cases --pairs`."
    sentences = list(_differences(first.title, second.title, unseen))
    if known:
        sentences.append(
            f"This leaves out {counted(len(known), 'pair')} that you had seen before you wrote one of them."
        )
    if unjudged := _cases_in(both) - _cases_in(judged):
        sentences.append(f"It leaves out {counted(unjudged, 'case')} with no verdict.")
    return " ".join(sentences)


def _differences(first: str, second: str, both: Both) -> Iterator[str]:
    changes = {ending: _better_and_worse(both, ending) for ending in ERRORS}
    fixes = [counted(better, ERRORS[ending][0]) for ending, (better, _) in changes.items() if better]
    adds = [counted(worse, ERRORS[ending][0]) for ending, (_, worse) in changes.items() if worse]
    if not fixes and not adds:
        yield f"Differences between {first} and {second}: {_none_seen(_cases_in(both), 'case')}."
        return
    done = [f"{verb} {' and '.join(errors)}" for verb, errors in (("fixes", fixes), ("adds", adds)) if errors]
    yield f"Against {first}, {second} {', and '.join(done)}."
    shown = [ERRORS[ending][1] for ending, counts in changes.items() if _chance_of(*counts) <= CHANCE]
    unsure = [ERRORS[ending][1] for ending, counts in changes.items() if any(counts) and _chance_of(*counts) > CHANCE]
    if shown:
        yield f"The change in {' and '.join(shown)} is more than chance would give."
    if unsure:
        yield f"That in {unsure[0]} could be chance." if shown else "That could be chance."
    wrong_work = [pair for pair in both if pair[1].judgement.had_wrong_work]
    right_work = [pair for pair in both if pair[1].judgement.had_right_work]
    for (ending, (_, worse)), work, kind in zip(
        changes.items(), (wrong_work, right_work), ("wrong", "right"), strict=True
    ):
        if work and not worse:
            yield f"New {ERRORS[ending][1]}: {_none_seen(_cases_in(work), f'{kind} case')}."


def _better_and_worse(both: Both, ending: Ending) -> tuple[int, int]:
    gains: Counter[str] = Counter()  # by case, so that its repeats count once
    for one, other in both:
        gains[one.case] += (one.judgement.ending == ending) - (other.judgement.ending == ending)
    return sum(gain > 0 for gain in gains.values()), sum(gain < 0 for gain in gains.values())


def _none_seen(count: int, noun: str) -> str:
    return f"none seen in {counted(count, noun)}, which allows up to {wilson(0, count)[1]:.0%}"


def _cases_in(both: Both) -> int:
    return len({pair[0].case for pair in both})


def _chance_of(better: int, worse: int) -> float:
    """The sign test: how often tossed coins would fall at least this unevenly."""
    tosses = better + worse
    return 2 * sum(math.comb(tosses, heads) for heads in range(min(better, worse) + 1)) / (1 << tosses)
