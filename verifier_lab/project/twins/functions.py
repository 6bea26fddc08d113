"""For a history that gives too few twins: one of today's functions, offered as if it were newly written.

The tests that name it are held back, and become the task's examples. Without them, nothing would say what is right.
"""

import hashlib
import re
import textwrap
from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

import lizard

from verifier_lab.project.folder import Project
from verifier_lab.project.repository import names_at
from verifier_lab.project.twins.change import SOURCE, TEST, Change, Edit
from verifier_lab.project.twins.history import MAX_SOURCE_LINES, lines_at

MAX_FILES = 400  # of source, and as many of tests
MAX_FILE_LINES = 10_000
MAX_EXAMPLE_LINES = 40
A_TEST = re.compile(r"\bit\s*\(|test", re.IGNORECASE)
NAME = re.compile(r"\w+")


class Function(NamedTuple):
    path: str
    name: str  # empty for one that has none
    first: int  # with the comments, decorators and blank lines above it. From 1
    opens: int
    last: int

    def holds(self, other: "Function") -> bool:
        return other != self and self.opens <= other.opens and other.last <= self.last


def functions_of(project: Project, head: str) -> list[Change]:
    """Those that a test names come first, and the files take turns."""
    names = [name for name in project.visible(names_at(project.folder, head)) if SOURCE.search(name)]
    of_tests = [name for name in names if TEST.search(name)][:MAX_FILES]
    of_source = [name for name in names if not TEST.search(name)][:MAX_FILES]
    files = {name: lines_at(project.folder, head, name) or [] for name in (*of_source, *of_tests)}

    tests = [test for name in of_tests for test in _tests_in(name, files[name])]
    tests_naming: dict[str, list[Function]] = {}
    for test in tests:
        for word in set(NAME.findall("".join(files[test.path][test.opens - 1 : test.last]))):
            tests_naming.setdefault(word, []).append(test)

    by_file = [_outermost([each for each in _functions_in(name, files[name]) if each.name]) for name in of_source]
    functions = [each for turn in zip_longest(*by_file) for each in turn if each]
    functions = [each for each in functions if each.last - each.first < MAX_SOURCE_LINES]
    # A name such as `__init__` does not say which function is meant, and no test names it.
    functions = [each for each in functions if not each.name.startswith("__")]
    functions.sort(key=lambda function: function.name not in tests_naming)
    return [_as_change(function, tests_naming.get(function.name, []), files, head) for function in functions]


def _as_change(function: Function, tests: list[Function], files: dict[str, list[str]], head: str) -> Change:
    if sum(test.last - test.first + 1 for test in tests) > MAX_EXAMPLE_LINES:
        tests = []
    task = f"Write the function `{function.name}` in {function.path}."
    if tests:
        examples = "\n\n".join(_as_example(test, files[test.path]) for test in tests)
        task += f"\n\nThese examples show what it must do. They are not to be added.\n\n{examples}"
    own_lines = "".join(files[function.path][function.first - 1 : function.last])
    paths = dict.fromkeys(test.path for test in tests)
    return Change(
        id=hashlib.sha256(ascii((function.path, own_lines)).encode()).hexdigest()[:10],
        name=function.name,
        task=task.encode(errors="replace").decode(),
        base=head,
        right=[_putting_back([function], function.path, files)],
        own_tests=[_putting_back(tests, path, files) for path in paths],
        without=tuple((each.path, each.first, each.last) for each in (function, *tests)),
    )


def _as_example(test: Function, lines: list[str]) -> str:
    text = textwrap.dedent("".join(lines[test.first - 1 : test.last]).replace("\r\n", "\n")).strip("\n")
    return re.sub(rf"\b{test.name}\b", "example", text, count=1) if test.name else text


def _putting_back(functions: list[Function], path: str, files: dict[str, list[str]]) -> Edit:
    gone = {number for each in functions if each.path == path for number in range(each.first, each.last + 1)}
    return Edit(path, [line for number, line in enumerate(files[path], start=1) if number not in gone], files[path])


def _tests_in(path: str, lines: list[str]) -> list[Function]:
    """Helpers and fixtures stay, since other tests need them."""
    functions = _functions_in(path, lines)
    return _outermost([each for each in functions if A_TEST.search("".join(lines[each.first - 1 : each.opens]))])


def _outermost(functions: list[Function]) -> list[Function]:
    return [function for function in functions if not any(other.holds(function) for other in functions)]


def _functions_in(path: str, lines: list[str]) -> list[Function]:
    if len(lines) > MAX_FILE_LINES or not lizard.get_reader_for(path):
        return []
    found = lizard.analyze_file.analyze_source_code(path, "".join(lines)).function_list
    return sorted(_with_what_is_above(path, lines, found), key=lambda function: function.opens)


def _with_what_is_above(path: str, lines: list[str], found: list[lizard.FunctionInfo]) -> Iterator[Function]:
    ends = {each.end_line for each in found}
    for each in found:
        first = each.start_line
        if not 1 <= first <= each.end_line <= len(lines):
            continue
        indent = _indent_of(lines[first - 1])
        while (
            first > 1 and first - 1 not in ends and lines[first - 2].strip() and _indent_of(lines[first - 2]) >= indent
        ):
            first -= 1
        # Only if the block opens as a comment or a decorator does. Otherwise it is other code.
        while first < each.start_line and not lines[first - 1].lstrip().startswith(("#", "/", "@", "[", "--")):
            first += 1
        while first > 1 and not lines[first - 2].strip():
            first -= 1
        name = each.name.replace("::", ".").rpartition(".")[2]
        yield Function(path, name if NAME.fullmatch(name) else "", first, each.start_line, each.end_line)


def _indent_of(line: str) -> int:
    return len(line) - len(line.lstrip())
