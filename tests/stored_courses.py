"""Course folders as earlier releases wrote them. formats/courses/N.txt lists what `init` wrote in release N."""

import shutil

from tests.support import ROOT

FORMATS = ROOT / "tests/formats"


def make_older(course, release):
    """Remove what that release did not write, and put in its own files where they differ in what they need."""
    written = (FORMATS / f"courses/{release}.txt").read_text().splitlines()
    for path in sorted(course.rglob("*"), reverse=True):
        if path.is_dir() and not any(path.iterdir()):
            path.rmdir()
        elif path.is_file() and path.relative_to(course).as_posix() not in written:
            path.unlink()
    shutil.copy(FORMATS / "1/app.py", course)  # all three wrote the same one
    if release == 1:
        shutil.copy(FORMATS / "1/server.py", course)
        shutil.copy(FORMATS / "courses/1_lesson.yaml", course / "lesson/lesson.yaml")
