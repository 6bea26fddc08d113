"""Runs every checker on every case. Threads may share it: what one has worked out, the others wait for and reuse."""

import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

import msgspec

from verifier_lab.agents.playing import opening_of
from verifier_lab.agents.recording import Closing, Recording, annotation_line
from verifier_lab.agents.scenario import Scenario
from verifier_lab.agents.scripted import play
from verifier_lab.labs.judging import Judgement
from verifier_lab.labs.lab import DEFAULT_SEED
from verifier_lab.labs.verifiers import unused_name
from verifier_lab.scoring.rows import Row, rows_by_kind
from verifier_lab.tissue.scoreboard.cases import SlideCase, draw_cases, find_case
from verifier_lab.tissue.scoreboard.checkers import (
    CHECKERS,
    EXAMPLE,
    Checker,
    as_checker,
    built_in,
    checker_names,
    of_check_file,
)
from verifier_lab.tissue.scoreboard.judging import judge
from verifier_lab.tissue.scoreboard.stored_tools import StoredTools
from verifier_lab.tissue.verifiers import Verifier
from verifier_lab.trace import read_trace


def score(
    verifiers: Sequence[Verifier] = (),
    seed: int = DEFAULT_SEED,
    checkers: Iterable[str] = tuple(CHECKERS),
    with_example: bool = False,
    check_files: Sequence[Path] = (),
) -> list[Row]:
    """A row for each checker and kind: the built-in checkers, the worked example, the verifiers, the check files."""
    chosen = {name: built_in(name) for name in [*checkers, *[EXAMPLE] * with_example]}
    chosen |= own_checkers(verifiers, check_files, taken=list(chosen))
    return [row for name, checker in chosen.items() for row in score_checker(replace(checker, name=name), seed)]


def own_checkers(
    verifiers: Sequence[Verifier], check_files: Sequence[Path] = (), taken: Sequence[str] = ()
) -> dict[str, Checker]:
    """By the names of their rows."""
    own = {name: as_checker(verifier) for name, verifier in zip(checker_names(verifiers), verifiers, strict=True)}
    for checker in map(of_check_file, check_files):
        own[unused_name(checker.name, [*taken, *own])] = checker
    return {name: replace(checker, name=name) for name, checker in own.items()}


def score_checker(checker: Checker, seed: int) -> list[Row]:
    return rows_of(checker.name, judged_cases(checker, seed))


def judged_cases(checker: Checker, seed: int) -> list[tuple[SlideCase, Judgement]]:
    scripted, cases = checker.as_scripted(), draw_cases(seed)
    kept = _kept(scripted, seed)
    with kept.lock:
        if not kept.judgements:
            kept.judgements = [judge_case(scripted, case) for case in cases]
    return list(zip(cases, kept.judgements, strict=True))


def rows_of(checker: str, judged: Sequence[tuple[SlideCase, Judgement]]) -> list[Row]:
    return rows_by_kind(checker, [(case.slide.kind, case.slide.id, result) for case, result in judged])


def judge_case(checker: Checker, case: SlideCase) -> Judgement:
    messages = run_scripted(checker.on_case(case), StoredTools(case.slide, checker.checks))
    return judge(read_trace(messages), case.slide.truth.label)


def example(checker: str, case_id: str, seed: int = DEFAULT_SEED, verifier: Verifier | None = None) -> Recording:
    """The very run that the scoreboard counted. For a student's row, pass the verifier too."""
    chosen = replace(as_checker(verifier), name=checker) if verifier else built_in(checker)
    case = find_case(case_id, seed)
    scenario = chosen.on_case(case)
    messages = run_scripted(scenario, StoredTools(case.slide, chosen.checks))
    opening, closing = annotation_line(opening_of(scenario, live=False)), annotation_line(Closing(None, {}))
    return Recording.of(read_trace(opening + messages + closing))


def run_scripted(scenario: Scenario, tools: StoredTools) -> bytes:
    """The run's stream-json."""
    return msgspec.json.Encoder().encode_lines(play(scenario, tools.toolbox(), tools.folder.root))


@dataclass
class _Kept:
    lock: threading.Lock = field(default_factory=threading.Lock)
    judgements: list[Judgement] = field(default_factory=list)


@lru_cache(maxsize=512)  # about 15 kB each: a class of 60, each with a seed of their own, fits
def _kept(checker: Checker, seed: int) -> _Kept:
    return _Kept()
