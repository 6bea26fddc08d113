"""Every way of installing, each into a new environment outside the checkout. It needs the network and a few minutes.

What is installed is the last commit. Run it with `.venv/bin/pytest -n 2 .ci/installs.py`.
"""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import zipfile

import pytest
from packaging.requirements import Requirement
from playwright.sync_api import expect, sync_playwright

from tests.browsing import App, Browser, button, verdict
from tests.chromium import launch
from tests.support import ROOT, bare_environment, fold_scenario, wait_until
from verifier_lab.agents.claude_code import bundled_claude
from verifier_lab.agents.scripted_api import ScriptedApi
from verifier_lab.common.fetching import store

FOLD = "data/case_fold_artifact_histology.pgm"
# Installing needs the machine's own settings for pip.
INSTALLING = {name: value for name, value in os.environ.items() if not name.startswith(("VERIFIER_LAB", "VIRTUAL_ENV"))}
INSTALLING["VERIFIER_LAB_CLAUDE"] = "off"


def run(*command, cwd, environment=INSTALLING):
    done = subprocess.run(command, cwd=cwd, env=environment, input="", capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def download(tmp_path):
    """The project as a zip download gives it: no git, no permission to execute, and an awkward name."""
    run("git", "archive", "-o", tmp_path / "main.zip", "HEAD", cwd=ROOT)
    zipfile.ZipFile(tmp_path / "main.zip").extractall(folder := tmp_path / "Übung 3 (é)")
    return folder


def assert_works(program, tmp_path, environment=None):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    bare = bare_environment(elsewhere) | (environment or {})
    assert json.loads(run(*program, "run", FOLD, "--json", cwd=elsewhere, environment=bare))["verdict"] == "confirmed"
    run(*program, "export", "--lesson", "-o", "lesson.html", cwd=elsewhere, environment=bare)
    assert "What will the verifier be given?" in (elsewhere / "lesson.html").read_text()
    run(*program, "doctor", cwd=elsewhere, environment=bare)
    run(*program, "new", mine := elsewhere / "mine", cwd=elsewhere, environment=bare)
    assert "CONFIRMED" in run(*program, "run", "--lab", mine, cwd=elsewhere, environment=bare)
    with ScriptedApi(fold_scenario("v2")) as api:
        live = bare | api.environment | {"VERIFIER_LAB_CLAUDE": bundled_claude()}
        printed = run(*program, "run", FOLD, "--verifier", "v2", "--live", "--json", cwd=elsewhere, environment=live)
    assert json.loads(printed)["verdict"] == "rejected"
    with App(tmp_path, program=program, environment=environment) as app, sync_playwright() as playwright:
        page = Browser(launch(playwright)).open(f"{app.url}/run")
        button(page, "Run both agents").click()
        expect(verdict(page)).to_contain_text("CONFIRMED")


def assert_plain_claude_is_ready_in(folder):
    with ScriptedApi(fold_scenario()) as api:
        command = [bundled_claude(), "-p", "Hello", "--output-format", "stream-json", "--verbose"]
        init = json.loads(run(*command, cwd=folder, environment=api.environment).split("\n")[0])
    assert {"tissue-analyst", "tissue-verifier"} <= set(init["agents"])
    assert [server["status"] for server in init["mcp_servers"]] == ["connected"]


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_package_works_anywhere_and_never_writes_into_itself(source, download, tmp_path):
    package = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run(sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, cwd=download)
        [package] = tmp_path.glob("*.whl")
        carried = {name.removeprefix("verifier_lab/_course/") for name in zipfile.ZipFile(package).namelist()}
        assert {".mcp.json", ".claude/settings.json", ".claude/agents/tissue-verifier.md"} <= carried
    run(sys.executable, "-m", "venv", "env", cwd=tmp_path)
    programs = tmp_path / "env/bin"
    run(programs / "pip", "install", "--quiet", "--constraint", ROOT / "requirements.txt", package, cwd=tmp_path)
    [installed] = tmp_path.glob("env/lib/*/site-packages/verifier_lab")
    before = {path for path in installed.rglob("*") if "__pycache__" not in path.parts}

    assert_works([programs / "verifier-lab"], tmp_path)
    run(
        programs / "verifier-lab",
        "run",
        FOLD,
        cwd=tmp_path,
        environment={"HOME": str(tmp_path), "VERIFIER_LAB_CLAUDE": "off"},
    )
    assert len(list(tmp_path.glob(".verifier-lab/runs/*"))) == 1
    run(programs / "verifier-lab", "init", "my course", cwd=tmp_path)
    assert (tmp_path / "my course/stream_parse.py").is_file()
    assert (tmp_path / "my course/instructor/marking-guide.md").is_file()
    assert "homework" in run("./run.sh", "--help", cwd=tmp_path / "my course")
    assert_plain_claude_is_ready_in(tmp_path / "my course")
    found = "from importlib.util import find_spec as f; print([bool(f(m)) for m in ('stream_parse', 'app', 'server')])"
    assert run(programs / "python", "-c", found, cwd=tmp_path) == "[True, False, False]\n"
    assert {path for path in installed.rglob("*") if "__pycache__" not in path.parts} == before


def test_a_students_own_environment_needs_no_network_after_the_requirements(download, tmp_path):
    run(sys.executable, "-m", "venv", "own env", cwd=tmp_path)
    run(tmp_path / "own env/bin/python", "-m", "pip", "install", "--quiet", "-r", "requirements.txt", cwd=download)
    assert_works(["sh", download / "run.sh"], tmp_path, {"VIRTUAL_ENV": str(tmp_path / "own env"), "PIP_NO_INDEX": "1"})
    assert_plain_claude_is_ready_in(download)
    assert not (download / ".venv").exists()

    (download / ".venv").symlink_to(tmp_path / "own env")  # now it is one that run.sh finds, and did not make
    (download / ".venv/.verifier-lab-app").rename(download / ".venv/mine")
    # Set-up would also fetch the browser's packages, which are no requirements of pip's.
    shutil.copytree(store(), download / ".venv" / store().relative_to(sys.prefix), dirs_exist_ok=True)
    said = run("sh", "-c", "sh run.sh setup 2>&1", cwd=download, environment=INSTALLING | {"PIP_NO_INDEX": "1"})
    assert said == "Verifier Lab is set up.\n"
    assert (download / ".venv/mine").exists()


def test_a_set_up_that_was_killed_is_done_again(download, tmp_path):
    variables = INSTALLING | {"PYTHON": sys.executable}
    first = subprocess.Popen(
        ["sh", "run.sh", "setup"], stderr=subprocess.DEVNULL, cwd=download, env=variables, start_new_session=True
    )
    wait_until(lambda: list(download.glob(".venv/lib/*/site-packages/numpy")), timeout=600)
    os.killpg(first.pid, signal.SIGKILL)
    first.wait()
    assert json.loads(run("sh", "run.sh", "run", FOLD, "--json", cwd=download, environment=variables))["label"]
    assert_works(["sh", download / "run.sh"], tmp_path)
    assert_plain_claude_is_ready_in(download)


def test_a_python_that_is_too_old_is_named_with_the_one_that_is_needed(download, tmp_path):
    (old := tmp_path / "python").write_text('#!/bin/sh\n[ "$1" = -V ] && echo Python 3.9.6\n')
    old.chmod(0o755)
    done = subprocess.run(
        ["sh", "run.sh"], cwd=download, env=INSTALLING | {"PYTHON": old}, capture_output=True, text=True
    )
    assert (done.returncode, done.stdout) == (1, "")
    assert "needs Python 3.11 or newer, and found Python 3.9.6" in done.stderr
    assert not (download / ".venv").exists()


def pinned_for(python):
    lines = (line.partition("#")[0].strip() for line in (ROOT / "requirements.txt").read_text().splitlines())
    pins = map(Requirement, filter(None, lines))
    return [f"{pin.name}{pin.specifier}" for pin in pins if not pin.marker or pin.marker.evaluate(python)]


@pytest.mark.parametrize("python", ["3.11", "3.15"])
@pytest.mark.parametrize("system", ["macosx_14_0_arm64", "macosx_14_0_x86_64", "win_amd64"])
def test_every_pin_has_a_wheel_where_students_are(system, python, tmp_path):
    """pip would judge the markers by this machine, so they are judged here."""
    wanted = ["--only-binary=:all:", "--no-deps", "--platform", system, "--python-version", python]
    pins = pinned_for({"python_version": python, "sys_platform": "win32" if system.startswith("win") else "darwin"})
    run(sys.executable, "-m", "pip", "download", "--quiet", *wanted, *pins, cwd=tmp_path)
    wheels = list(tmp_path.glob("*.whl"))
    assert len(wheels) == len(pins)
    for wheel in wheels:
        wheel.unlink()


@pytest.mark.parametrize("cause", ["cannot be reached", "not found ready-made"])
def test_a_failed_set_up_names_its_cause(cause, download, tmp_path):
    variables = {
        "PATH": os.environ["PATH"],
        "PYTHON": sys.executable,
        "PIP_CONFIG_FILE": os.devnull,
        "PIP_RETRIES": "1",
    }
    with socket.socket() as silent:  # bound and not listening, so it refuses
        silent.bind(("127.0.0.1", 0))
        index = f"http://127.0.0.1:{silent.getsockname()[1]}" if "reached" in cause else tmp_path.as_uri()
        variables |= {"PIP_INDEX_URL": index, "HOME": str(tmp_path), "VERIFIER_LAB_CLAUDE": "off"}
        done = subprocess.run(["sh", "run.sh", "setup"], cwd=download, env=variables, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "")
    assert cause in done.stderr.splitlines()[-1]
