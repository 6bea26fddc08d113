"""A student's own checks: those in the course folder's `checks/*.py`, and those that a verifier brings with it.

The files are read again for every report, so an edit needs no restart. One that does not load fails every report.
"""

from collections.abc import Hashable, Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from verifier_lab.agents.definition import read_definition
from verifier_lab.common.course import course_folder, shipped_course
from verifier_lab.common.files import read_bytes, read_text, version_of
from verifier_lab.common.loading import MAX_SOURCE_BYTES
from verifier_lab.errors import BadInput
from verifier_lab.tissue.check_runner import BrokenCheck, with_the_five
from verifier_lab.tissue.checks import Answer, Check, Evidence
from verifier_lab.tissue.names import INSTALLED
from verifier_lab.tissue.prose import Report
from verifier_lab.tissue.results import Folder
from verifier_lab.tissue.tools import TissueTools

EXAMPLE_FILE = "checks/examples/dark_band.py"


class CourseTools(TissueTools):
    """The three tools, with a folder's checks and the verifier's own, as they are when `check_report` is called."""

    def __init__(self, root: Path, checks_folder: Path) -> None:
        self.folder = Folder(root)
        self._checks_folder = checks_folder

    @property
    def checks(self) -> tuple[Check, ...]:  # type: ignore[override]
        verifier = self.folder.root / INSTALLED
        own = None
        with suppress(BadInput):  # the tools can be used with no verifier
            own = read_definition(verifier).checks
        return with_the_five(course_checks(self._checks_folder, verifier.with_name(own) if own else None))


def check_files(folder: Path | None = None) -> list[Path]:
    return sorted((folder or course_folder() / "checks").glob("[!_.]*.py"))


def check_sources() -> list[bytes]:
    """The files that are switched on. One that does not load is refused now, before it fails every paid-for report."""
    for path in check_files():
        load_checks(path)
    return [path.read_bytes() for path in check_files()]


def course_checks(folder: Path | None = None, also: Path | None = None) -> tuple[Check, ...]:
    """Those that are switched on, and `also` a verifier's. Unchanged files give the same functions, to key a cache."""
    checks: list[Check] = []
    for path in filter(None, [*check_files(folder), also]):
        try:
            checks += load_checks(path)
        except BadInput as error:
            checks.append(_always_fails(path.name, str(error)))
    return tuple(checks)


def may_read_pixels(files: Iterable[Path | None]) -> bool:
    """A guess, so that slides can be drawn ahead. Any that is missing is drawn when a check asks."""
    return any(path and path.is_file() and "pixels" in read_text(path, MAX_SOURCE_BYTES) for path in files)


def example_checks() -> tuple[Check, ...]:
    return load_checks(shipped_course() / EXAMPLE_FILE)


def load_checks(path: Path) -> tuple[Check, ...]:
    """Run a Python file and return its public functions. If it does not load, `BadInput` names the line."""
    path = path.absolute()
    loaded = _loaded(path, read_bytes(path, MAX_SOURCE_BYTES, path.name), version_of(path))
    if isinstance(loaded, str):
        raise BadInput(loaded)
    return loaded


@lru_cache(maxsize=16)
def _loaded(path: Path, source: bytes, version: Hashable) -> tuple[Check, ...] | str:
    """A file that ran too long stays broken until it is saved again, or each of 240 cases would wait for it."""
    # With no file of checks, nothing needs a process of its own.
    from verifier_lab.confining.user_code import UserCode
    from verifier_lab.tissue.confined_checks import checks_in

    try:
        return checks_in(UserCode(path))
    except BadInput as error:
        return str(error)


@lru_cache(maxsize=64)
def _always_fails(name: str, problem: str) -> Check:
    def check(report: Report, evidence: Evidence) -> Answer:
        raise BrokenCheck(f"The check did not load. {problem}")

    check.__name__, check.__doc__ = name, problem
    return check
