import os
from pathlib import Path

import pytest
from hypothesis import settings

ROOT = Path(__file__).resolve().parent.parent

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

# Set before any fixture of any scope can run: no test may find the `claude` on PATH.
os.environ["VERIFIER_LAB_CLAUDE"] = "off"
os.environ.pop("VERIFIER_LAB_COURSE", None)


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Keep every test's runs and verifiers out of the user's own."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("VERIFIER_LAB_HOME", str(folder))
    return folder


@pytest.fixture(scope="session")
def shared():
    """Reference files kept beside the checkout. They are read in place."""
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("../shared is absent")
    return folder
