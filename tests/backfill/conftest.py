import pytest

from verifier_lab.backfill.warehouse import new_warehouse


@pytest.fixture
def folder_with(tmp_path):
    """A run folder that holds a warehouse with the given fault, before any work."""

    def make(fault="none", workers=1):
        folder = tmp_path / "a run #1%20"  # characters that mean something in an SQLite address
        folder.mkdir()
        (folder / "warehouse.db").write_bytes(new_warehouse(fault, workers))
        return folder

    return make
