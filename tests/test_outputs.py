"""The rule for output files, alone."""

import os
import stat

import pytest

from verifier_lab.common.files import replacing
from verifier_lab.common.outputs import Outputs
from verifier_lab.errors import BadInput, LabError


def test_only_the_same_jobs_untouched_output_is_replaced(tmp_path):
    page, outputs = tmp_path / "page.html", Outputs("export a", force=False)
    page.touch()
    outputs.write(page, b"first")
    outputs.write(page, b"second")
    with pytest.raises(BadInput, match="--force"):
        Outputs("export b", force=False).check(page)
    then = page.stat()
    page.write_bytes(b"sec0nd")
    os.utime(page, ns=(then.st_atime_ns, then.st_mtime_ns))
    with pytest.raises(BadInput, match="--force"):
        outputs.write(page, b"third")
    assert page.read_bytes() == b"sec0nd"
    Outputs("export a", force=True).write(page, b"third")
    assert page.read_bytes() == b"third"


def test_a_file_that_is_saved_while_the_command_works_is_kept(tmp_path):
    with pytest.raises(BadInput), Outputs("job", force=False).open(tmp_path / "out") as draft:
        draft.write(b"ours")
        (tmp_path / "out").write_bytes(b"theirs")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"out": b"theirs"}


def test_if_one_file_is_in_the_way_none_is_written(tmp_path):
    (tmp_path / "b").write_bytes(b"theirs")
    with pytest.raises(BadInput):
        Outputs("job", force=False).write_all({tmp_path / "a": b"ours", tmp_path / "b": b"ours"})
    assert not (tmp_path / "a").exists()


def test_a_link_is_judged_by_the_file_behind_it(tmp_path):
    (tmp_path / "file").write_bytes(b"theirs")
    (tmp_path / "link").symlink_to("file")
    with pytest.raises(BadInput):
        Outputs("job", force=False).check(tmp_path / "link")
    Outputs("job", force=True).write(tmp_path / "link", b"ours")
    assert ((tmp_path / "link").is_symlink(), (tmp_path / "file").read_bytes()) == (True, b"ours")


def test_a_path_that_cannot_be_written_is_refused_before_the_work(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(LabError, match="not a folder"):
        Outputs("job", force=True).check(tmp_path / "file/out.csv")


def test_a_home_that_cannot_keep_receipts_does_not_stop_the_command(tmp_path, home):
    (home / "runs").touch()
    Outputs("job", force=False).write(tmp_path / "out", b"ours")
    assert (tmp_path / "out").read_bytes() == b"ours"


@pytest.mark.parametrize("mode", [0o600, 0o755, 0o444])
def test_a_draft_has_the_old_files_permissions_from_its_first_byte(mode, tmp_path):
    (path := tmp_path / "file").touch()
    path.chmod(mode)
    with replacing(path) as draft:
        assert stat.S_IMODE(os.fstat(draft.fileno()).st_mode) == mode
        draft.write(b"new")
    assert (stat.S_IMODE(path.stat().st_mode), path.read_bytes()) == (mode, b"new")
