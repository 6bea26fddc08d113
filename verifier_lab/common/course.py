"""Where the course folder is, and where a user's work is saved."""

import os
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from verifier_lab.errors import LabError

PACKAGE = Path(__file__).resolve().parent.parent
PACKAGED_COURSE = PACKAGE / "_course"  # the wheel's copy; a checkout has none
MEASURED_TABLE = "traces/measured/table.json"
STREAMLIT_CONFIG = ".streamlit/config.toml"
SERVER = "tissue-analyzer"
OPENED_LABS = "labs.json"
MOVED_PAGES = ("labs", "backfill", "download")  # a stored app.py or lesson may name them. See ui/moved.py
HOME_ENTRIES = ("runs", "verifiers", "uploads", "classroom", "player.json", OPENED_LABS)
# One name from each part of a course, which every release has had. A project may well copy a part or two.
LANDMARKS = (
    *(".claude/agents/tissue-analyst.md", "checks/examples/dark_band.py", "data/previews/fold_artifact.jpg"),
    *("docs/verifier_versions", "lesson/lesson.yaml", "stream_parse.py", "traces/v1_fold.jsonl"),
)
# What no course can do without. The setup check also looks inside each.
MAIN_PARTS = (
    *("app.py", "server.py", "lab.toml", "lesson/lesson.yaml", ".claude/agents", STREAMLIT_CONFIG, "data", "traces"),
    *("docs/verifier_versions", "lesson/levels.yaml", "docs/rubric.toml", "instructor/marking-guide.md"),
    *("labs/all_tests_pass/lab.toml", "labs/backfill/lab.toml"),
)


class Addition(NamedTuple):
    """What one release added to a course folder."""

    names: tuple[str, ...]  # how their paths begin
    signs: tuple[str, ...]  # files that came with them, and that no user would make


ADDITIONS = (
    Addition(
        names=(
            *("lab.toml", "labs", "docs/rubric.toml", "docs/verifier_versions/v1_with_rule.md"),
            *("traces/measured/", "traces/model_"),
        ),
        signs=("lab.toml", "labs/backfill", "docs/labs.md"),
    ),
    Addition(names=("instructor/",), signs=("docs/confinement.md", "docs/glossary.md")),
    Addition(names=("lesson/levels.yaml",), signs=("docs/workbench.md",)),
)


def is_course_folder(folder: Path) -> bool:
    """No single file decides this, so a course that has lost some is still the course, and can be called broken."""
    if sum(_exists(folder / name) for name in LANDMARKS) > len(LANDMARKS) / 2:
        return True
    with suppress(OSError):
        return (folder / "app.py").is_file() and b"from verifier_lab.ui.navigation" in (folder / "app.py").read_bytes()
    return False


def _exists(path: Path) -> bool:
    """`Path.exists` would raise in a folder that may not be entered."""
    return os.path.exists(path)  # noqa: PTH110


def shipped_course() -> Path:
    """The course files that came with this code."""
    return PACKAGED_COURSE if PACKAGED_COURSE.is_dir() else PACKAGE.parent


def course_folder() -> Path:
    """`VERIFIER_LAB_COURSE`, else the course folder that holds the working directory, else the shipped one."""
    if named := os.environ.get("VERIFIER_LAB_COURSE"):
        return _resolved(os.path.abspath(named))  # noqa: PTH100
    return _course_around(Path.cwd()) or shipped_course()


@lru_cache(maxsize=16)  # so a running app keeps its course, whatever happens to the files
def _course_around(start: Path) -> Path | None:
    with suppress(OSError):  # a folder above may be closed to this user
        for folder in (start, *start.parents):
            if folder.stat().st_uid != start.stat().st_uid:  # a course is code, and anyone could put one in /tmp
                break
            if is_course_folder(folder):
                return folder
    return None


@lru_cache(maxsize=16)  # a page asks dozens of times
def _resolved(name: str) -> Path:
    return Path(name).resolve()


def course_file(name: str) -> Path:
    """A file of the course folder. The shipped one stands in only if the folder never had it, not if it is lost."""
    own = course_folder() / name
    return shipped_course() / name if not own.exists() and course_is_older_than(name) else own


def course_is_older_than(name: str) -> bool:
    """Whether the course folder was written before courses had this file."""
    signs = [sign for addition in ADDITIONS if name.startswith(addition.names) for sign in addition.signs]
    return bool(signs) and not any((course_folder() / sign).exists() for sign in signs)


def missing_parts() -> list[str]:
    return [name for name in MAIN_PARTS if not course_file(name).exists()]


def how_to_restore() -> str:
    """Neither command replaces a file that is there, so the user's own edits are safe."""
    if course_folder() == PACKAGED_COURSE:
        return "To get the shipped files back, install Verifier Lab again."
    command = "git checkout-index -a -q" if course_folder() == shipped_course() else "verifier-lab init ."
    return f"Mend what is named, or rename it. `{command}` in the course folder brings back only missing files."


def writable_course() -> Path:
    if course_folder() == PACKAGED_COURSE:
        raise LabError("This needs a course folder of your own: make one with `verifier-lab init DIR` and start there.")
    return course_folder()


def home_folder() -> Path:
    """The folder that holds `runs/` and `verifiers/`. An installed package never writes into itself."""
    if named := os.environ.get("VERIFIER_LAB_HOME"):
        return Path(named).resolve()
    course = course_folder()
    return Path.home() / ".verifier-lab" if course == PACKAGED_COURSE else course
