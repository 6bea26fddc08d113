"""Cases that hold the work itself: a run's folder for one, and its task for the verifier."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from verifier_lab.labs.cases import Case, FixedWork
from verifier_lab.project import repository
from verifier_lab.project.folder import PATCHES, Project
from verifier_lab.project.patches import changed_lines, lines_of

PYTHON_SETTINGS = ("pytest.ini", ".pytest.ini", "pytest.toml", "pyproject.toml", "setup.cfg", "tox.ini", ".coveragerc")
THRESHOLD = re.compile(rb"(fail[-_]under[\"' ,=:]+)[\d.]+")


def is_made_by_cases(project: Project, case: Case) -> bool:
    """Then its tests are held back, and its right twin is known to have passed the others."""
    work = case.work
    return bool(work and work.pair and work.base and work.patch == project.folder / PATCHES / f"{case.id}.patch")


def twin_of(project: Project, case: Case) -> Case | None:
    pair = case.work and case.work.pair
    others = (each for each in project.cases if each.id != case.id and each.work and each.work.pair == pair)
    return next(others, None) if pair else None


def lay_out_work(
    project: Project,
    folder: Path,
    work: FixedWork,
    patch: bytes,
    *,
    holds_back_tests: bool,
    files: Mapping[str, Path] | None = None,
    in_main: Mapping[str, Path] | None = None,
) -> None:
    """`files` are the case's own. `in_main` become part of the project as it was before the work."""
    edits: dict[str, Callable[[bytes], bytes]] = {}
    if holds_back_tests:  # then right work would fall below a coverage threshold, and any unused line would "fail"
        changed = {name for name, _ in changed_lines(patch)}
        edits = {name: partial(THRESHOLD.sub, rb"\g<1>0") for name in PYTHON_SETTINGS if name not in changed}
    edits |= {name: partial(without_lines, work, name) for name, _, _ in work.without}
    project.lay_out(folder, work.base, files, edits=edits, in_main=in_main)
    if patch:
        repository.apply_work(folder, patch, work.task, commit=not project.manifest.uncommitted)


@contextmanager
def copy_of_a_twin(
    project: Project, work: FixedWork, patch: bytes, files: Mapping[str, Path] | None = None
) -> Iterator[Path]:
    """A temporary folder in which to run the project's tests."""
    with TemporaryDirectory(prefix="verifier-lab-", ignore_cleanup_errors=True) as name:
        folder = Path(name).resolve()
        lay_out_work(project, folder, work, patch, holds_back_tests=True, files=files)
        yield folder


def without_lines(work: FixedWork, name: str, content: bytes) -> bytes:
    gaps = [range(first, last + 1) for file, first, last in work.without if file == name]
    numbered = enumerate(lines_of(content), start=1)
    return b"".join(line for number, line in numbered if not any(number in gap for gap in gaps))
