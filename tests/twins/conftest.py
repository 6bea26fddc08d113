import shutil
from typing import NamedTuple

import pytest

from tests.support import bare_environment
from tests.twins.repositories import TEST_COMMAND, build, contents, git
from tests.warm import run_command
from verifier_lab.project.starting import start_lab


class Made(NamedTuple):
    folder: object
    before: dict  # every file, those of git too, as `cases` found it
    done: object


@pytest.fixture(scope="session")
def made(tmp_path_factory, confining):
    """A project with work that is staged and work that is not, in which `cases` has made three pairs."""
    home = tmp_path_factory.mktemp("twins")
    folder = build(home / "my shöp")
    start_lab(folder)
    (folder / "staged.txt").write_text("staged")
    git(folder, "add", "staged.txt")
    (folder / "stock.py").write_text("half written (")
    before = contents(folder)
    done = run_command(["cases", "--pairs", "3", "--json", "--", *TEST_COMMAND], bare_environment(home), folder)
    assert done.returncode == 0, done.stderr
    return Made(folder, before, done)


@pytest.fixture
def shop(made, tmp_path):
    """A copy of that project, which a test may change."""
    return shutil.copytree(made.folder, tmp_path / "shop")


@pytest.fixture
def search(cli, confining):
    """Returns the status, and all that was said."""

    def run(folder, command=TEST_COMMAND):
        if not (folder / "lab.toml").exists():
            start_lab(folder)
        done = cli("cases", "--", *command, cwd=folder, stdin="y")  # a lab that reaches further asks
        return done.returncode, done.stdout + done.stderr

    return run
