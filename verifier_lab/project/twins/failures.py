"""What the output of a failed test run shows."""

import re
from collections import Counter

from verifier_lab.project.twins.change import TEST

LAST_LINES = 12
FIRST_ERRORS = 3
MAX_LINE_CHARS = 200
ERROR = re.compile(r"error\b|not found|cannot find|no such", re.IGNORECASE)
PATH = re.compile(r"[\w./-]+")


def shows_a_failed_test(failing: str, passing: str) -> bool:
    """A compiler, a linter and a coverage threshold fail too. Only a test's failure points into the tests' files."""
    return bool(_signs_of_tests(failing) - _signs_of_tests(passing))


def _signs_of_tests(output: str) -> Counter[str]:
    signs = Counter(path for path in PATH.findall(output) if TEST.search(path))
    signs["assert"] = output.lower().count("assert")  # for a runner that names no file
    return signs


def last_words(output: str) -> str:
    lines = output.split("\n")
    errors = [line for line in lines[:-LAST_LINES] if ERROR.search(line)]  # the end is often only a stack
    return "\n".join([*errors[:FIRST_ERRORS], *lines[-LAST_LINES:]])


def likeliest_cause(output: str) -> str:
    """One line. A line such as "ImportError: ..." says more than a heading such as "=== ERRORS ==="."""
    lines = [line.strip() for line in output.split("\n") if line.strip()]
    errors = [line for line in lines if ERROR.search(line)]
    with_a_reason = [line for line in errors if re.search(r"error(\[\w+\])?: ", line, re.IGNORECASE)]
    return next(iter(with_a_reason or errors or lines[-1:]), "")[:MAX_LINE_CHARS]
