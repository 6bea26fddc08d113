"""What a class is marked on. The slides are drawn from the instructor's seed, and none is in the shipped pool."""

import hashlib
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from random import Random

from msgspec.structs import replace

from verifier_lab.agents.definition import read_definition
from verifier_lab.confining.user_code import UserCode
from verifier_lab.course.homework.hand_ins import Student, tidy_name
from verifier_lab.course.homework.rubric import Rubric
from verifier_lab.course.workbench.levels import BLOT
from verifier_lab.errors import BadInput, LabError
from verifier_lab.labs.finding import course_lab
from verifier_lab.labs.verifiers import Verifier
from verifier_lab.scoring import ScoreJob, Series
from verifier_lab.tissue.checks import Check
from verifier_lab.tissue.confined_checks import checks_in
from verifier_lab.tissue.direct import evidence_for
from verifier_lab.tissue.scenario import known_slide
from verifier_lab.tissue.scoreboard.cases import RECIPES, Recipe, SlideCase, as_cases, with_slips
from verifier_lab.tissue.scoreboard.measuring import measured
from verifier_lab.tissue.scoreboard.ways_of_checking import NO_CHECK, WithChecks
from verifier_lab.tissue.slides import known_slides
from verifier_lab.tissue.verifiers import load_verifier

UNSEEN_KIND = BLOT  # no scoreboard has one, and the workbench has only a few to practise on
FIRST_SEED = 10**6  # the pool and the classifier use only seeds below this
TIME_LIMIT_S = 60  # for all the cases together. A check that looks at pixels needs a few


class NotRun(LabError):
    """The instructor did not allow Python."""


def graded_recipes(seed: int, per_kind: int) -> list[Recipe]:
    def slide_seed(kind: str, number: int) -> int:
        return FIRST_SEED + int(hashlib.sha256(f"{seed} {kind} {number}".encode()).hexdigest()[:12], 16)

    return [
        Recipe(kind, slide_seed(kind, n), tissues[n % len(tissues)], artifacts[n % len(artifacts)])
        for kind, (tissues, artifacts) in (RECIPES | {UNSEEN_KIND: (("normal",), (UNSEEN_KIND,))}).items()
        for n in range(per_kind)
    ]


def graded_cases(seed: int, per_kind: int) -> tuple[SlideCase, ...]:
    """Shuffled, or a check could tell a case's kind by counting its calls."""
    dice = Random(f"graded {seed}")
    return with_slips(sorted(map(measured, graded_recipes(seed, per_kind)), key=lambda _: dice.random()), dice)


class Exam:
    def __init__(self, rubric: Rubric, cases: Sequence[SlideCase], seed: int | None, python_s: float | None) -> None:
        """With no seed it is a student's practice. `python_s` is the time for a file of checks, if Python may run."""
        self.rubric, self.cases, self.seed, self.python_s = rubric, cases, seed, python_s
        # Without the pixels, which the five checks do not read and which cannot go to another process.
        self.evidence = {
            each.kind: replace(evidence_for(known_slide(each.kind)), read_pixels=None) for each in known_slides()
        }
        self.v2 = self.score(load_verifier("v2"), None)

    def allowed(self, path: Path) -> Path:
        if self.python_s is None:
            raise NotRun("Not run: Python was not allowed.")
        return path

    def score(self, verifier: Verifier, checks: Path | None) -> Series:
        """With the five checks and this file's alone, so that what the instructor has switched on changes no grade."""
        own: tuple[Check, ...] = ()
        with ExitStack() as running:
            if checks:
                code = UserCode(self.allowed(checks), total_limit_s=self.python_s or 0, grading=True)
                own = checks_in(running.enter_context(closing(code)))
                if not own:
                    raise BadInput(NO_CHECK.format(checks.name))
            alone = WithChecks(verifier.name, verifier.text, verifier.definition, load=lambda: own)
            job = ScoreJob([alone], cases=as_cases(self.cases))
            for _ in job.run():
                if checks and code.trouble:
                    raise LabError(code.trouble)
        return job.series()[0]


def read_verifier(path: Path, student: Student) -> Verifier:
    """Its `checks:` line finds the file although a course site or a browser has changed the name."""
    definition = course_lab().runnable(read_definition(path), path.name)
    checks = None
    if definition.checks:
        named = (each.path for each in student.files if each.path.name.lower() == tidy_name(definition.checks).lower())
        checks = next(named, student.file("check"))
        if not checks:
            raise BadInput(f"{path.name} has `checks: {definition.checks}`, and no such file was handed in.")
    return Verifier(path.stem, definition.to_markdown(), definition, checks)
