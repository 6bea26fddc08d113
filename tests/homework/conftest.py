import pytest

from tests.homework.classes import HANDED_IN, file_name, from_the_workbench, roster_of, rows_of
from tests.support import ROOT


@pytest.fixture(scope="session")
def small_rubric(tmp_path_factory, slides_folder):
    """Its folder is also the home of every grading."""
    path = tmp_path_factory.mktemp("grading") / "rubric.toml"
    path.write_text((ROOT / "docs/rubric.toml").read_text().replace("slides_per_kind = 40", "slides_per_kind = 6"))
    (path.parent / "runs").mkdir()
    (path.parent / "runs/.slides").symlink_to(slides_folder)
    return path


@pytest.fixture
def hand_in(tmp_path):
    def write(files):
        for name, content in files.items():
            (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "in" / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / "in"

    return write


@pytest.fixture
def class_from(hand_in, tmp_path):
    """Writes a site's export of five hand-ins, and its roster as `site.csv`."""

    def write(site):
        (tmp_path / "site.csv").write_text(roster_of(site), encoding="utf-8")
        return hand_in({file_name(site, number): from_the_workbench(number) for number in HANDED_IN})

    return write


@pytest.fixture
def run_grade(cli, small_rubric):
    def run(folder, *more, flag="--gradebook", stdin="y\n", status=0):
        arguments = "grade", folder, "--seed", 987, flag, "grades.csv", "--rubric", small_rubric, *more
        result = cli(*arguments, stdin=stdin, environment={"VERIFIER_LAB_HOME": str(small_rubric.parent)})
        assert result.returncode == status, result.stderr
        return result.stdout + result.stderr

    return run


@pytest.fixture
def grade(run_grade, tmp_path):
    """Returns the lines of the table that `flag` writes, by file or by student."""

    def run(folder, flag="--gradebook", *more):
        run_grade(folder, *more, flag=flag)
        return {line.get("file") or line["student"]: line for line in rows_of(tmp_path / "grades.csv")}

    return run
