"""Apps are shared, and tidied after each test."""

import shutil

import pytest

from tests.browsing import App
from verifier_lab.common.course_writing import write_course


@pytest.fixture
def app(app, slides_folder):
    """The app with no Claude Code, and an empty home folder."""
    app.start_afresh(slides_folder)
    return app


@pytest.fixture(scope="package")
def _course_app(tmp_path_factory):
    folder = tmp_path_factory.mktemp("course_app")
    write_course(folder / "a coursé")
    variables = {"VERIFIER_LAB_COURSE": str(folder / "a coursé"), "VERIFIER_LAB_CLAUDE": "true"}
    with App(folder, environment=variables) as running:
        running.course = folder / "a coursé"
        shutil.copytree(running.course, folder / "untouched")
        yield running


@pytest.fixture
def course_app(_course_app, slides_folder):
    """A test may change the files in its `course`. Its Claude Code does nothing, and is there to be chosen."""
    _course_app.start_afresh(slides_folder)
    yield _course_app
    course, untouched = _course_app.course, _course_app.course.with_name("untouched")
    for path in list(course.rglob("*")):
        if path.is_file() and not (untouched / path.relative_to(course)).exists():
            path.unlink()
    shutil.copytree(untouched, course, dirs_exist_ok=True)
