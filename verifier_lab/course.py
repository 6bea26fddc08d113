"""Where the course folder is, and where a user's work is saved."""

import os
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
PACKAGED_COURSE = PACKAGE / "_course"  # the wheel's copy; a checkout has none


def is_course_folder(folder: Path) -> bool:
    return (folder / "docs/verifier_versions").is_dir() and (folder / "server.py").is_file()


def shipped_course() -> Path:
    """The course files that came with this code."""
    return PACKAGED_COURSE if PACKAGED_COURSE.is_dir() else PACKAGE.parent


def course_folder() -> Path:
    """`VERIFIER_LAB_COURSE`, else the working directory if it is a course folder, else the shipped one."""
    if named := os.environ.get("VERIFIER_LAB_COURSE"):
        return Path(named).resolve()
    return Path.cwd() if is_course_folder(Path.cwd()) else shipped_course()


def home_folder() -> Path:
    """The folder that holds `runs/` and `verifiers/`. An installed package never writes into itself."""
    if named := os.environ.get("VERIFIER_LAB_HOME"):
        return Path(named).resolve()
    course = course_folder()
    return Path.home() / ".verifier-lab" if course == PACKAGED_COURSE else course
