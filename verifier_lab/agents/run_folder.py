"""The folder a run works in: its request, agent files, settings and inputs, and its servers' only root."""

import json
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from verifier_lab.agents.claude_settings import settings_files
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
            if scenario.prepare:
                scenario.prepare(folder)
            else:
                copy_project(scenario.project, folder)
            for name, content in _contents(scenario, folder).items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(content)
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
        shutil.rmtree(folder, ignore_errors=True)


def copy_project(project: Mapping[str, Path], folder: Path) -> None:
    for name, source in project.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir():  # installed packages, which are too many to copy
            _link_packages(source, folder / name)
        else:
            shutil.copy2(source, folder / name)
            (folder / name).chmod(source.stat().st_mode | stat.S_IWUSR)


def _link_packages(source: Path, target: Path) -> None:
    """npm links a project's own packages into node_modules. Made anew, those links lead to the copy's code."""
    if source.name not in ("node_modules", ".bin") and not source.name.startswith("@"):
        link(source, target)
        return
    target.mkdir()
    for entry in source.iterdir():
        if entry.is_symlink():
            (target / entry.name).symlink_to(entry.readlink())
        elif not entry.name.startswith((".cache", ".vite")):  # which tests write to
            _link_packages(entry, target / entry.name)


def link(source: Path, target: Path) -> None:
    """On Windows a symbolic link needs rights that a student lacks. A junction and a copy need none."""
    if sys.platform != "win32":
        target.symlink_to(source)
    elif source.is_dir():
        import _winapi

        _winapi.CreateJunction(str(source), str(target))
    else:
        shutil.copy2(source, target)


def _contents(scenario: Scenario, folder: Path) -> dict[str, bytes]:
    texts = {f".claude/agents/{agent.name}.md": agent.to_markdown() for agent in scenario.agents}
    texts[REQUEST_FILE] = scenario.request + "\n"
    if not scenario.confinement:
        texts |= {name: json.dumps(value, indent=2) for name, value in settings_files(scenario, folder).items()}
    return {**scenario.files, **{name: text.encode(errors="replace") for name, text in texts.items()}}
