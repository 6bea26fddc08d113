import os
import sys
import tempfile

import pytest
from hypothesis import settings
from playwright.sync_api import sync_playwright

from tests.browsing import App, Browser
from tests.chromium import launch
from tests.quick import is_quick
from tests.support import ROOT, bare_environment, missing
from tests.warm import run_command, warm_entry
from verifier_lab.agents.claude_code import ClaudeCode, bundled_claude
from verifier_lab.agents.runs import Run
from verifier_lab.agents.scripted_api import ScriptedApi
from verifier_lab.common.course_writing import write_course
from verifier_lab.confining.confinement import why_it_cannot_confine

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

# Set before any fixture of any scope can run: no test may find the `claude` on PATH.
os.environ["VERIFIER_LAB_CLAUDE"] = "off"
os.environ.pop("VERIFIER_LAB_COURSE", None)


def pytest_xdist_auto_num_workers():
    """One more than there are cores, since a test often waits for a browser. Each needs about 1 GB."""
    return min((os.cpu_count() or 1) + 1, 5)


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="Only the fast tests, and one of each slow kind.")


def pytest_collection_modifyitems(config, items):
    """Files that use a browser are the slow ones. They go first, so that the workers end together."""
    if config.getoption("--quick"):
        config.hook.pytest_deselected(items=[item for item in items if not is_quick(item)])
        items[:] = filter(is_quick, items)
    slow_files = {item.path for item in items if "chromium" in item.fixturenames}
    items.sort(key=lambda item: item.path not in slow_files)


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch, request):
    """Keep every test's runs and verifiers out of the user's own, and away from the user's model."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("VERIFIER_LAB_HOME", str(folder))
    if not request.node.get_closest_marker("real_model"):
        for name in ("VERIFIER_LAB_BASE_URL", "VERIFIER_LAB_MODEL", "VERIFIER_LAB_API_KEY"):
            monkeypatch.delenv(name, raising=False)
    return folder


@pytest.fixture(autouse=True)
def warm_servers(monkeypatch, request):
    """A test that looks for what a run leaves behind gets the real command."""
    if "scratch" not in request.fixturenames:
        monkeypatch.setattr("verifier_lab.agents.mcp_client.PythonServer.entry", warm_entry)


@pytest.fixture(scope="session")
def shared():
    """Reference files kept beside the checkout. They are read in place."""
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("../shared is absent")
    return folder


@pytest.fixture(scope="session")
def claude_binary():
    """The real Claude Code, from the development dependency."""
    return bundled_claude() or missing("claude-agent-sdk holds no Claude Code for this platform")


@pytest.fixture(scope="session")
def confining():
    if reason := why_it_cannot_confine():
        missing(f"this system cannot confine: {reason}")


@pytest.fixture
def run_through_claude(claude_binary):
    """Run a scenario through the real Claude Code, with an empty environment and the scripted API."""

    def run(scenario, api=None, **options):
        with api or ScriptedApi(scenario) as serving:
            return Run(scenario, ClaudeCode(claude_binary, environment=serving.environment, **options)).finish()

    return run


@pytest.fixture
def cli(home, tmp_path):
    """Run `verifier-lab ARGS` as a process, in a scratch folder, with nothing of the user's environment."""

    def run(*arguments, environment=None, cwd=tmp_path, stdin=""):
        return run_command(arguments, bare_environment(home) | (environment or {}), cwd, stdin)

    return run


@pytest.fixture(scope="session")
def slides_folder(tmp_path_factory, worker_id):
    """One for all the workers."""
    own = tmp_path_factory.getbasetemp()
    folder = (own if worker_id == "master" else own.parent) / "slides"
    folder.mkdir(exist_ok=True)
    return folder


@pytest.fixture
def drawn_slides(home, slides_folder):
    """The slides that earlier tests have drawn."""
    (home / "runs").mkdir()
    (home / "runs/.slides").symlink_to(slides_folder)


@pytest.fixture
def course(tmp_path, monkeypatch):
    """A course folder that the test may change."""
    folder = tmp_path / "a coursé"
    write_course(folder)
    monkeypatch.setenv("VERIFIER_LAB_COURSE", str(folder))
    return folder


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """Where run folders are made, so that a test can see what is left behind."""
    folder = tmp_path / "scratch"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.fixture(scope="session")
def playwright():
    with sync_playwright() as running:
        yield running


@pytest.fixture(scope="session")
def chromium(playwright):
    browser = launch(playwright) or missing("there is no Chromium; ./run.sh test fetches one")
    yield browser
    browser.close()


@pytest.fixture
def browser(chromium):
    """Opens pages, and fails the test if any of them asks for something outside or throws."""
    watcher = Browser(chromium)
    yield watcher
    watcher.close()
    assert watcher.outside_requests == []
    assert watcher.errors == []


@pytest.fixture(scope="session")
def app(tmp_path_factory):
    """The app with no Claude Code, shared by the tests that only look."""
    with App(tmp_path_factory.mktemp("app")) as running:
        yield running


@pytest.fixture
def fresh_app(tmp_path):
    """An app that has imported no page yet, and in which scripts pause for an audience."""
    with App(tmp_path, program=(sys.executable, "-m", "verifier_lab")) as running:
        yield running
