"""Fetching packages for the browser. The real npm asks a registry of the test's own."""

import base64
import hashlib
import io
import json
import shutil
import tarfile
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from tests.support import missing
from verifier_lab.common import fetching
from verifier_lab.errors import LabError

PACKAGE = fetching.Package("made-up", "1.0.0")


@pytest.fixture
def registry(tmp_path, monkeypatch):
    """The folder that it serves, with two versions of one package."""
    if not shutil.which("npm"):
        missing("there is no npm")
    (folder := tmp_path / "registry").mkdir()
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder))
    address, versions = f"http://127.0.0.1:{server.server_port}", {}
    for version in ("1.0.0", "1.0.1"):
        scripts = dict.fromkeys(("prepack", "prepare", "postinstall"), f"touch {tmp_path}/ran")
        about = {"name": "made-up", "version": version, "scripts": scripts, "dependencies": {"absent": "*"}}
        with tarfile.open(folder / f"{version}.tgz", "w:gz") as archive:
            (entry := tarfile.TarInfo("package/package.json")).size = len(content := json.dumps(about).encode())
            archive.addfile(entry, io.BytesIO(content))
        digest = base64.b64encode(hashlib.sha512((folder / f"{version}.tgz").read_bytes()).digest()).decode()
        versions[version] = about | {"dist": {"tarball": f"{address}/{version}.tgz", "integrity": f"sha512-{digest}"}}
    (folder / "made-up").write_text(json.dumps({"name": "made-up", "versions": versions}))
    monkeypatch.setenv("npm_config_registry", address)
    monkeypatch.setenv("npm_config_noproxy", "127.0.0.1")
    monkeypatch.setattr(fetching, "store", lambda: tmp_path / "Übung (é)")
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield folder
    server.shutdown()
    server.server_close()


def test_the_pinned_version_is_fetched_once_and_none_of_its_code_runs(registry, tmp_path, capfd):
    fetching.fetch([PACKAGE], "a package")
    assert json.loads(PACKAGE.read("package.json"))["version"] == "1.0.0"
    assert not (tmp_path / "ran").exists()
    said = capfd.readouterr()
    assert (said.out, said.err[:19]) == ("", "Fetching a package.")

    (registry / "made-up").unlink()
    fetching.fetch([PACKAGE], "a package")
    assert capfd.readouterr() == ("", "")


def test_a_download_that_was_changed_on_its_way_is_not_kept(registry):
    shutil.copy(registry / "1.0.1.tgz", registry / "1.0.0.tgz")
    with pytest.raises(LabError, match="npm failed"):
        fetching.fetch([PACKAGE], "a package")
    assert fetching.missing([PACKAGE]) == [PACKAGE]


def test_a_damaged_package_is_fetched_again(registry):
    fetching.fetch([PACKAGE], "a package")
    PACKAGE.archive.write_bytes(PACKAGE.archive.read_bytes()[:60])
    with pytest.raises(LabError, match="made-up was damaged"):
        PACKAGE.read("package.json")
    fetching.fetch([PACKAGE], "a package")
    assert b"made-up" in PACKAGE.read("package.json")
