"""Is everything in place for a class? Only the check of a model server asks a model for anything."""

import importlib.metadata
import platform
import re
import tempfile
from collections.abc import Callable, Iterator

from msgspec import Struct

from verifier_lab.agents.faults import excerpt
from verifier_lab.agents.recording import replay
from verifier_lab.common.course import home_folder
from verifier_lab.common.files import explain_write_errors
from verifier_lab.doctor.claude_code import State, examine_claude_code
from verifier_lab.errors import LabError
from verifier_lab.labs import Lab, course_lab
from verifier_lab.models.endpoint import Endpoint
from verifier_lab.models.probe import probe
from verifier_lab.views.catalogue import recorded_runs
from verifier_lab.views.lesson import build_lesson


class SetupCheck(Struct, frozen=True):
    name: str
    state: State
    detail: str


def examine(endpoint: Endpoint | None = None, lab: Lab | None = None) -> Iterator[SetupCheck]:
    """Without a `lab`, the course's own."""
    checks: dict[str, Callable[[], str]] = {
        "Python": lambda: f"{platform.python_version()} on {platform.system()}.",
        "Packages": _packages,
        "Lab files" if lab else "Course files": lambda: _files(lab),
        "Agent definitions": lambda: _definitions(lab or course_lab()),
        "MCP server": lambda: (lab or course_lab()).check_tools(),
        "Saving": _saving,
    }
    for name, check in checks.items():
        try:
            yield SetupCheck(name, "ok", check())
        except Exception as error:  # whatever is broken, the other checks still run
            yield SetupCheck(name, "failed", str(error) if isinstance(error, LabError) else excerpt(repr(error)))
    yield from (SetupCheck(*step) for step in examine_claude_code())
    if endpoint:
        yield from (SetupCheck(*step) for step in probe(endpoint))


def _packages() -> str:
    needed = [line for line in importlib.metadata.requires("verifier-lab") or () if "extra ==" not in line]
    names = [re.split(r"[^\w-]", line)[0] for line in needed]
    try:
        return ", ".join(f"{name} {importlib.metadata.version(name)}" for name in names) + "."
    except importlib.metadata.PackageNotFoundError as error:
        raise LabError(f"{error.name} is not installed: run `pip install -r requirements.txt`.") from None


def _files(lab: Lab | None) -> str:
    found = (lab or course_lab()).check_files()
    recorded = [each.path for each in (lab.recordings() if lab else recorded_runs()).values()]
    recorded = [path for path in recorded if path.exists() or not lab]  # a lab needs none
    for path in recorded:
        if fault := replay(path).fault:
            raise LabError(f"traces/{path.name} is damaged: {fault.cause} Run `./run.sh record`.")
    has_lesson = not lab or (lab.folder / lab.manifest.lesson).exists()
    chapters = len(build_lesson(lab)[0].chapters) if has_lesson else 0
    return f"{found}, {len(recorded)} recorded runs, {chapters} chapters."


def _definitions(lab: Lab) -> str:
    names, in_use = [lab.worker().name, *lab.versions.shipped()], lab.versions.load().name
    where = "Installed" if lab.versions.installed_file.exists() else "Used unless another is named"
    found = f"{', '.join(names)} can run. {where}: {in_use if in_use in names else 'an edited verifier'}."
    return " ".join([found, *lab.slips(lab.versions.load().definition)])


def _saving() -> str:
    with explain_write_errors(home_folder()):
        home_folder().mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=home_folder()) as file:
            file.write(bytes(1_000_000))  # about one run
    return f"Runs and verifiers are saved under {home_folder()}."
