"""Signs of copying. They prove nothing and take no points: a person judges them."""

import ast
import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from verifier_lab.common.course import course_folder
from verifier_lab.common.files import digest_of
from verifier_lab.course.homework.hand_ins import Student, text_of
from verifier_lab.course.workbench.levels import read_levels

EXAMPLES = ("checks/examples/*.py", "docs/verifier_versions/*.md")
EARLIER = "instructor/earlier/**/*.*"
RUN = 5  # words. Any two texts share shorter runs
ALIKE_FROM = 0.8  # the share of the longer file's runs that the other has too
MOST_NAMED = 5
LEAST_ADDED = 60  # runs. A few lines added to a starting point are alike whoever writes them


def signs_of_copying(students: Sequence[Student]) -> list[list[str]]:
    """For each student, a sentence for each file that is like the course's or a classmate's."""
    course = course_folder()
    examples = {path.relative_to(course).as_posix(): _runs_in(path) for each in EXAMPLES for path in course.glob(each)}
    whole = {path.relative_to(course).as_posix(): _runs_in(path) for path in course.glob(EARLIER)}
    whole |= {each.file: _runs_in(each.path) for student in students for each in student.files}
    given = _given_runs()
    added = {name: _own(runs, given) for name, runs in whole.items()}
    flags: list[list[str]] = []
    for student in students:
        own = [each.file for each in student.files]
        others = {name: runs for name, runs in added.items() if name not in own}
        flags.append([])
        for file in own:
            # An example is compared whole, because it has much in common with a starting point.
            if alike := [*_like(whole[file], examples), *_like(added[file], others)]:
                flags[-1].append(f"{file} is much like {', '.join(alike[:MOST_NAMED])}.")
    return flags


def digest_of_compared(students: Sequence[Student]) -> str:
    """It changes with any file that `signs_of_copying` reads, which takes seconds for a large class."""
    course = course_folder()
    files = {str(path): path for pattern in (*EXAMPLES, EARLIER) for path in course.glob(pattern)}
    return digest_of(files | {each.file: each.path for student in students for each in student.files})


def _like(mine: set[int], others: dict[str, set[int]]) -> list[str]:
    """The first few. Sizes are compared first, because a large class has millions of pairs."""
    least, most = ALIKE_FROM * len(mine), len(mine) / ALIKE_FROM
    near = ((name, runs) for name, runs in others.items() if least < len(runs) < most)
    alike = (name for name, runs in near if len(mine & runs) > ALIKE_FROM * max(len(mine), len(runs)))
    return list(islice(alike, MOST_NAMED))


def _given_runs() -> list[set[int]]:
    """The levels' questions and starting points, which every hand-in from the workbench repeats."""
    levels = read_levels()
    texts = [f"{number} {level.title} {level.question}" for number, level in enumerate(levels.levels, start=1)]
    starts = [_runs_of(step.start, is_code=is_code) for step in levels.steps for is_code in (True, False)]
    return [*starts, *map(_runs_of, texts)]


def _own(runs: set[int], given: list[set[int]]) -> set[int]:
    """Without any given text that the file mostly holds."""
    held = [each for each in given if len(each & runs) > len(each) / 2]
    own = runs.difference(*held)
    return own if not held or len(own) >= LEAST_ADDED else set()


def _runs_in(path: Path) -> set[int]:
    suffix = path.suffix.lower()
    return _runs_of(text_of(path), is_code=suffix == ".py") if suffix in (".py", ".md", ".txt") else set()


def _runs_of(text: str, *, is_code: bool = False) -> set[int]:
    """Code counts by its shape and its queries, so other names, numbers or order of functions hide no copy."""
    if is_code:
        try:
            text = " ".join(_word_for(node) for statement in ast.parse(text).body for node in ast.walk(statement))
        except (SyntaxError, ValueError, RecursionError, MemoryError):  # running it will say why
            return set()
    words = re.findall(r"\w+", text.casefold())
    return {hash(tuple(words[start : start + RUN])) for start in range(len(words) - RUN + 1)}


def _word_for(node: ast.AST) -> str:
    if isinstance(node, ast.Constant) and isinstance(node.value, str) and "SELECT " in node.value.upper():
        return node.value
    return node.attr if isinstance(node, ast.Attribute) else type(node).__name__
