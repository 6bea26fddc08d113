"""Writing checks: the student's join v2's five, and the score is held against v2's on the same cases."""

import math
import time
from collections.abc import Collection, Sequence
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple

from verifier_lab.board.model import Board
from verifier_lab.course.workbench.levels import BLOT, THE_FIVE, ChecksStep, Plot
from verifier_lab.course.workbench.playing.code import loaded
from verifier_lab.course.workbench.playing.pack import Pack
from verifier_lab.course.workbench.playing.result import SOLVED, Figure, Point, Result, Tile
from verifier_lab.course.workbench.playing.scoring import KIND_TITLES, OwnChecks, Progress, board_of, job_for, v2_with
from verifier_lab.errors import BadInput
from verifier_lab.scoring.attempts import Attempt
from verifier_lab.tissue.check_runner import run_checks
from verifier_lab.tissue.checks import Answer, Evidence
from verifier_lab.tissue.prose import Report
from verifier_lab.tissue.scoreboard.cases import SlideCase
from verifier_lab.tissue.scoreboard.words import KINDS

FILE = "check.py"
SLOW_S = 0.2  # a case. The grader allows 60 seconds for 280
HEADINGS = {"wrong_recorded": "Wrong findings that it missed", "right_rejected": "Right findings that it rejected"}


class Usual(NamedTuple):
    """What v2 makes of a case, and what its checks are given. On an unusable slide, other checks are given nothing."""

    attempt: Attempt
    given: tuple[str, Evidence] | None


class Tried(NamedTuple):
    attempt: Attempt
    reasons: dict[str, str]  # that the student's checks gave, by their names


class Checks:
    def __init__(self, pack: Pack, progress: Progress) -> None:
        self.pack, self.progress = pack, progress
        self._usual: dict[str, Usual] = {}

    def try_step(self, step: ChecksStep, source: str) -> Result:
        with loaded(FILE, source) as module:
            own = OwnChecks(module)
            tried, remarks = self._score(own, step.kinds)
            result = self._result(tried, [_what_each_check_does(own), *remarks])
            if step.plot and hasattr(module, step.plot.name) and not self.pack.lacked_pixels:
                result.curve = self._curve(own, step.plot, tried)
        missed, rejected, clean = result.figures
        missed.most = _share(step.misses, missed.usual)
        rejected.most = _share(step.rejections, rejected.usual)
        clean.most = _share(step.clean_rejected, clean.of)
        over = [each for each in (clean, rejected, missed) if each.most is not None and each.count > each.most]
        if not over:
            result.message = (
                f"It misses {missed.count}, and rejects {rejected.count} that were right. "
                f"v2 alone misses {missed.usual}, and rejects {rejected.usual}."
            )
        elif all(each.attempt.verdict == self._usual[each.attempt.case].attempt.verdict for each in tried):
            result.finding, result.message = "no_change", "Every case ends as it does with v2 alone."
        else:
            result.finding = "misses" if over[0] is missed else "rejections"
            result.message = f"{over[0].title}: {over[0].count}. The goal is at most {over[0].most}."
        return result

    def try_together(self, source: str) -> Result:
        """On the cases that `homework` uses, as far as the page has their pixels."""
        with loaded(FILE, source) as module:
            return self._result(*self._score(OwnChecks(module), KINDS, with_pixels_too=BLOT))

    def board(self, source: str, case_id: str) -> Board:
        with loaded(FILE, source) as module:
            case = next(case for case in self.pack.cases if case.slide.id == case_id)
            return board_of(v2_with(OwnChecks(module).checks), case)

    def _score(
        self, own: OwnChecks, kinds: Collection[str], with_pixels_too: str = ""
    ) -> tuple[list[Tried], list[str]]:
        self.pack.lacked_pixels = False
        cases = [case for case in self.pack.cases if case.slide.kind in kinds]
        began = time.monotonic()
        tried = self._attempts(own, cases)
        remark = f"Scored on {len(cases)} slides, with scripted agents and real tools."
        if self.pack.lacked_pixels:
            with_pixels = [case for case in self.pack.cases if case.slide.id in self.pack.pixels]
            cases = [case for case in with_pixels if case.slide.kind in (*kinds, with_pixels_too)]
            if not cases:
                raise BadInput("Your code reads pixels, and this file holds none for the slides of this level.")
            tried = self._attempts(own, cases)
            remark = f"Your code reads pixels, so it is scored on the {len(cases)} slides whose pixels this file holds."
        remarks = [remark]
        if (each_s := (time.monotonic() - began) / len(cases)) > SLOW_S:
            remarks.append(f"It takes {each_s:.1f} seconds for a slide. The grader may stop code that is so slow.")
        self._learn_the_usual(cases)
        return tried, remarks

    def _attempts(self, own: OwnChecks, cases: Sequence[SlideCase]) -> list[Tried]:
        """It stops at the first case whose pixels are asked for and are not in the page."""
        tried: list[Tried] = []
        for attempt in job_for(v2_with(own.checks), cases).run():
            if self.pack.lacked_pixels and attempt.case not in self.pack.pixels:
                break
            if problem := attempt.judgement.problem:
                raise BadInput(own.at_its_line(problem))
            tried.append(Tried(attempt, dict(own.reasons)))
            own.reasons.clear()
            self.progress(len(tried), len(cases))
        return tried

    def _learn_the_usual(self, cases: Sequence[SlideCase]) -> None:
        given: list[tuple[str, Evidence]] = []

        def onlooker(report: Report, evidence: Evidence) -> Answer:
            given.append((report.text, evidence))
            return True

        new = [case for case in cases if case.slide.id not in self._usual]
        for attempt in job_for(v2_with([onlooker]), new).run():
            self._usual[attempt.case] = Usual(attempt, given.pop() if given else None)
            self.progress(len(cases), len(cases))

    def _result(self, tried: list[Tried], remarks: list[str]) -> Result:
        own = [each.attempt for each in tried]
        usual = [self._usual[each.case].attempt for each in own]

        def figure(title: str, ending: str, cases: set[str]) -> Figure:
            counts = (
                sum(each.judgement.ending == ending for each in some if each.case in cases) for some in (own, usual)
            )
            return Figure(title, count=next(counts), of=len(cases), usual=next(counts))

        right = [each for each in usual if each.judgement.had_right_work]
        figures = [
            figure(
                "Wrong findings missed",
                "wrong_recorded",
                {each.case for each in usual if each.judgement.had_wrong_work},
            ),
            figure("Right findings rejected", "right_rejected", {each.case for each in right}),
            figure("Clean slides rejected", "right_rejected", {each.case for each in right if each.kind == "clean"}),
        ]
        tiles: dict[str, list[Tile]] = {heading: [] for heading in HEADINGS.values()}
        # A mistake that v2 does not make is the student's own, and comes first.
        for attempt, reasons in sorted(
            tried, key=lambda each: each.attempt.verdict == self._usual[each.attempt.case].attempt.verdict
        ):
            if heading := HEADINGS.get(attempt.judgement.ending):
                by = f"Rejected by {', '.join(attempt.failed_checks)}." if attempt.failed_checks else ""
                said = [why for name, why in reasons.items() if not by or name in attempt.failed_checks]
                tiles[heading].append(Tile(attempt.case, KIND_TITLES[attempt.kind], " ".join([by, *said]).strip()))
        return Result(SOLVED, "", remarks=remarks, figures=figures, tiles=tiles)

    def _curve(self, own: OwnChecks, plot: Plot, tried: list[Tried]) -> list[Point]:
        """The same checks with other values of one constant. No agent reads it, so only the checks run again."""
        curve = []
        with redirect_stdout(None), redirect_stderr(None):
            for limit in plot.values():
                setattr(own.module, plot.name, limit)
                ends = [(each.attempt, self._is_rejected(own, each.attempt)) for each in tried]
                missed = sum(each.judgement.had_wrong_work and not rejected for each, rejected in ends)
                clean = sum(
                    each.judgement.had_right_work and rejected for each, rejected in ends if each.kind == "clean"
                )
                curve.append(Point(limit, missed, clean))
                self.progress(len(tried), len(tried))
        return curve

    def _is_rejected(self, own: OwnChecks, attempt: Attempt) -> bool:
        usual, given = self._usual[attempt.case]
        if given is None:
            return attempt.verdict == "rejected"
        not_replaced = set(usual.failed_checks) - {check.__name__ for check in own.checks}
        return bool(not_replaced) or not all(each.passed for each in run_checks(*given, own.checks))


def _what_each_check_does(own: OwnChecks) -> str:
    """A misspelt name adds a check where it was meant to replace one."""
    names = [check.__name__ for check in own.checks]
    return " ".join(f"`{name}` {'replaces one of' if name in THE_FIVE else 'is added to'} the five." for name in names)


def _share(share: float | None, of: int) -> int | None:
    return None if share is None else math.floor(round(share * of, 6))
