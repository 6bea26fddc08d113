"""Signs of copying. They prove nothing and take no points: a person judges them."""

import ast
import re
from collections.abc import Sequence
from pathlib import Path

from verifier_lab.common.course import course_folder
from verifier_lab.course.homework.hand_ins import Student, text_of

KNOWN = ("checks/examples/*.py", "docs/verifier_versions/*.md", "instructor/earlier/**/*.*")
RUN = 5  # words. Any two texts share shorter runs
ALIKE_FROM = 0.8  # the share of the longer file's runs that the other has too
MOST_NAMED = 5


def signs_of_copying(students: Sequence[Student]) -> list[list[str]]:
    """For each student, a sentence for each file that is like the course's or a classmate's."""
    course = course_folder()
    known = {path.relative_to(course).as_posix(): _runs_in(path) for each in KNOWN for path in course.glob(each)}
    handed_in = {each.file: _runs_in(each.path) for student in students for each in student.files}
    flags: list[list[str]] = []
    for student in students:
        own = {each.file: handed_in[each.file] for each in student.files}
        others = [(name, runs) for name, runs in (known | handed_in).items() if name not in own]
        flags.append([])
        for file, mine in own.items():
            if alike := [name for name, runs in others if len(mine & runs) > ALIKE_FROM * max(len(mine), len(runs))]:
                flags[-1].append(f"{file} is much like {', '.join(alike[:MOST_NAMED])}.")
    return flags


def _runs_in(path: Path) -> set[int]:
    """Code counts by its shape and its queries, so other names, numbers or order of functions hide no copy."""
    text = text_of(path) if path.suffix.lower() in (".py", ".md", ".txt") else ""
    if path.suffix.lower() == ".py":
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
