"""The package's own scorer on the page's cases: v2 alone, and v2 with a student's checks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from types import ModuleType

from msgspec import structs

from verifier_lab.board.drawing import draw
from verifier_lab.board.model import Board
from verifier_lab.common.loading import explain, first_line
from verifier_lab.course.workbench.levels import BLOT
from verifier_lab.course.workbench.playing.code import path_of
from verifier_lab.errors import BadInput
from verifier_lab.labs.verifiers import Verifier
from verifier_lab.scoring import ScoreJob
from verifier_lab.tissue.check_host import check_in, list_checks
from verifier_lab.tissue.check_runner import BrokenCheck
from verifier_lab.tissue.checks import Answer, Check, Evidence
from verifier_lab.tissue.prose import Report
from verifier_lab.tissue.scoreboard import words
from verifier_lab.tissue.scoreboard.cases import SlideCase, as_cases
from verifier_lab.tissue.scoreboard.ways_of_checking import NO_CHECK, WithChecks
from verifier_lab.tissue.verifiers import load_verifier

KIND_TITLES = words.KIND_TITLES | {BLOT: "Blot"}

Progress = Callable[[int, int], None]  # it also tells the page that the code is not stuck


@dataclass
class OwnChecks:
    """The checks in a student's module. They name the line of an error, and keep the reasons that they last gave."""

    module: ModuleType

    def __post_init__(self) -> None:
        self.reasons: dict[str, str] = {}
        self.checks = tuple(map(self._watched, list_checks(self.module, None)))
        if not self.checks:
            raise BadInput(NO_CHECK.format("Your code"))

    def at_its_line(self, problem: str) -> str:
        """`problem` is a check's name and why it broke."""
        name, _, why = problem.partition(": ")
        file = path_of(self.module).name
        return why if why.startswith(file) else f"{file}, line {first_line(getattr(self.module, name))}: {why}"

    def _watched(self, name: str) -> Check:
        own = check_in(self.module, name)

        def check(report: Report, evidence: Evidence) -> Answer:
            try:
                answer = own(report, evidence)
            except (Exception, SystemExit) as error:
                raise BrokenCheck(explain(error, path_of(self.module))) from None
            if isinstance(answer, tuple) and answer:
                self.reasons[name] = str(answer[-1])
            return answer

        check.__name__ = name
        return check


def v2_with(checks: Sequence[Check]) -> Verifier:
    v2 = load_verifier("v2")
    return WithChecks("yours", v2.text, v2.definition, load=lambda: tuple(checks))


def job_for(verifier: Verifier, cases: Sequence[SlideCase]) -> ScoreJob:
    return ScoreJob([verifier], cases=as_cases(cases), jobs=1)


def board_of(verifier: Verifier, case: SlideCase) -> Board:
    """The lanes of one case. The page adds the picture, which the lab's card would draw with Pillow."""
    job = job_for(verifier, [case]).finish()
    [series] = job.series()
    recording = job.recording(series, series.attempts[0])
    assert recording.opening
    settings = {name: value for name, value in recording.opening.settings.items() if name != "case"}
    recording = replace(recording, opening=structs.replace(recording.opening, settings=settings))
    return draw(recording, job.lab.card(recording))
