"""The folder a run works in: its request, agent files and inputs, and its servers' only root."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from verifier_lab.agents.scenario import Scenario
from verifier_lab.common.course import course_folder
from verifier_lab.common.files import explain_write_errors
from verifier_lab.errors import LabError

REQUEST_FILE = "request.txt"


def make_run_folder(scenario: Scenario) -> Path:
    """Make a new run folder, which is the caller's to remove."""
    with explain_write_errors("a temporary folder for the run"):
        folder = Path(tempfile.mkdtemp(prefix="verifier-lab-")).resolve()
        try:
            # Inside the course folder, some versions of Claude Code silently load its agent files instead.
            if folder.is_relative_to(course_folder()):
                raise LabError("The temporary folder is inside the course folder. Point TMPDIR somewhere else.")
            scenario.workplace.lay_out(folder)
            for name, text in _texts(scenario).items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(text.encode(errors="replace"))
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
    return folder


@contextmanager
def run_folder(scenario: Scenario) -> Iterator[Path]:
    folder = make_run_folder(scenario)
    try:
        yield folder
    finally:
        _remove(folder)


def _remove(folder: Path) -> None:
    """The work may have left a folder that it cannot itself change."""
    with suppress(OSError):
        folder.chmod(0o700)
        for parent, names, _ in os.walk(folder):
            for path in (Path(parent, name) for name in names):
                if path.resolve() == path:  # never what a link leads to
                    path.chmod(0o700)
    shutil.rmtree(folder, ignore_errors=True)


def _texts(scenario: Scenario) -> dict[str, str]:
    agents = {f".claude/agents/{agent.name}.md": agent.to_markdown() for agent in scenario.agents}
    return {**agents, REQUEST_FILE: scenario.request + "\n"}
