"""A student's own checks: every public function in the course folder's `checks/*.py` joins the five.

The files are read again for every report, so an edit needs no restart. One that does not load fails every report.
"""

import inspect
from functools import lru_cache, wraps
from pathlib import Path
from types import ModuleType

from msgspec.structs import replace

from verifier_lab.common.course import course_folder, shipped_course
from verifier_lab.common.loading import load_file, printing_to_stderr
from verifier_lab.errors import BadInput
from verifier_lab.tissue.check_runner import BrokenCheck
from verifier_lab.tissue.checks import CHECKS, Answer, Check, Evidence
from verifier_lab.tissue.prose import Report
from verifier_lab.tissue.results import Folder
from verifier_lab.tissue.tools import TissueTools

EXAMPLE_FILE = "checks/examples/dark_band.py"


class CourseTools(TissueTools):
    """The three tools, with whatever is in a folder of checks at the moment `check_report` is called."""

    def __init__(self, root: Path, checks_folder: Path) -> None:
        self.folder = Folder(root)
        self._checks_folder = checks_folder

    @property
    def checks(self) -> tuple[Check, ...]:  # type: ignore[override]
        return *CHECKS, *course_checks(self._checks_folder)


def check_files(folder: Path | None = None) -> list[Path]:
    return sorted((folder or course_folder() / "checks").glob("[!_.]*.py"))


def check_sources() -> list[bytes]:
    """The files that are switched on. One that does not load is refused now, before it fails every paid-for report."""
    for path in check_files():
        load_checks(path)
    return [path.read_bytes() for path in check_files()]


def course_checks(folder: Path | None = None) -> tuple[Check, ...]:
    """The checks that are switched on. Unchanged files give the very same functions, so they can key a cache."""
    checks: list[Check] = []
    for path in check_files(folder):
        try:
            checks += load_checks(path)
        except BadInput as error:
            checks.append(_always_fails(path.name, str(error)))
    return tuple(checks)


def switched_on() -> str:
    """A sentence for wherever v2's results are shown, if they are not those of the five checks alone."""
    names = ", ".join(check.__name__ for check in course_checks())
    return names and f"Switched on in checks/: {names}. This changes v2, and every verifier that has check_report."


def example_checks() -> tuple[Check, ...]:
    return load_checks(shipped_course() / EXAMPLE_FILE)


def load_checks(path: Path) -> tuple[Check, ...]:
    """Run a Python file and return its public functions. If it does not load, `BadInput` names the line."""
    return _checks_in(load_file(path), path)


@lru_cache(maxsize=64)
def _checks_in(module: ModuleType, path: Path) -> tuple[Check, ...]:
    own = {name: value for name, value in vars(module).items() if getattr(value, "__module__", "") == module.__name__}
    return tuple(
        _guarded(name, value, path) for name, value in own.items() if inspect.isroutine(value) and name[0] != "_"
    )


def _guarded(name: str, function: Check, path: Path) -> Check:
    try:
        inspect.signature(function).bind("report", "evidence")
    except TypeError:
        line = inspect.unwrap(function).__code__.co_firstlineno
        raise BadInput(
            f"{path.name}, line {line}: {name} must take (report, evidence). If it is a helper, name it _{name}."
        ) from None

    @wraps(function)
    def check(report: Report, evidence: Evidence) -> Answer:
        with printing_to_stderr():  # the copy keeps one check from changing what the next one sees
            return function(report, replace(evidence, statistics=dict(evidence.statistics)))

    check.__name__ = name  # a lambda has none of its own
    return check


@lru_cache(maxsize=64)
def _always_fails(name: str, problem: str) -> Check:
    def check(report: Report, evidence: Evidence) -> Answer:
        raise BrokenCheck(f"The check did not load. {problem}")

    check.__name__, check.__doc__ = name, problem
    return check
