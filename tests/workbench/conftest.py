import json

import pytest

from tests.support import missing as cannot_test
from verifier_lab.common.fetching import missing
from verifier_lab.course.workbench.levels import read_levels
from verifier_lab.course.workbench.page import build_page, pack_of
from verifier_lab.course.workbench.playing.bench import Bench
from verifier_lab.course.workbench.runtime import FETCHED
from verifier_lab.course.workbench.slides import read_slides, undrawn


@pytest.fixture(scope="session")
def prepared():
    if missing(FETCHED) or undrawn():
        cannot_test("the workbench is not prepared; ./run.sh test does that, with the network")


@pytest.fixture(scope="session")
def bench(prepared):
    return Bench(pack_of(read_levels(), read_slides()), lambda done, of: None)


@pytest.fixture
def ask(bench):
    """A question as the page puts it, answered in CPython."""
    return lambda type, **fields: json.loads(bench.answer(json.dumps({"type": type, **fields})))


@pytest.fixture(scope="session")
def workbench_file(prepared, tmp_path_factory):
    path = tmp_path_factory.mktemp("memory stick") / "workbench.html"
    path.write_bytes(build_page())
    return path
