import shutil

import pytest

from tests.support import ROOT


@pytest.fixture
def facts(tmp_path):
    """A lab unlike the shipped ones: other verdict words, no judge, and a server that uses no SDK."""
    return shutil.copytree(ROOT / "tests/formats/2/facts", tmp_path / "my fâcts")
