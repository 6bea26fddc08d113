import csv

import pytest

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
def grade(cli, small_rubric, tmp_path):
    """Returns the lines of the table that `flag` writes, by file or by student."""

    def run(folder, flag="--gradebook", *more):
        arguments = "grade", folder, "--seed", 987, flag, "grades.csv", "--rubric", small_rubric, *more
        result = cli(*arguments, stdin="y\n", environment={"VERIFIER_LAB_HOME": str(small_rubric.parent)})
        assert result.returncode == 0, result.stderr
        with (tmp_path / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
            return {line.get("file") or line["student"]: line for line in csv.DictReader(file)}

    return run
