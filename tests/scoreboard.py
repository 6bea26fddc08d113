"""Short ways for tests to ask the one scorer about the tissue lab."""

from verifier_lab.labs.finding import course_lab
from verifier_lab.scoring import ScoreJob
from verifier_lab.tissue.scoreboard.cases import as_cases
from verifier_lab.tissue.scoreboard.words import WAYS_OF_CHECKING


def built_in(name):
    return course_lab().score_sheet.stock_verifiers()[name]


def score(verifiers=(), seed=0, checkers=tuple(WAYS_OF_CHECKING)):
    return ScoreJob([*map(built_in, checkers), *verifiers], seed=seed).finish().rows()


def judge_case(name, case):
    return ScoreJob([built_in(name)], cases=as_cases([case])).finish().series()[0].attempts[0].judgement


def example(verifier, case_id, seed=0):
    """The run that the scoreboard counts."""
    chosen = built_in(verifier) if isinstance(verifier, str) else verifier
    job = ScoreJob([chosen], cases=[course_lab().case(case_id, seed)]).finish()
    [series] = job.series()
    return job.recording(series, series.attempts[0])
