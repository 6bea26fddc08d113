"""Is everything in place for a class? Only the check of a model server asks a model for anything."""

import importlib.metadata
import os
import platform
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain

from msgspec import Struct

from verifier_lab.agents.project_tools import TOOLS as LOOP_TOOLS
from verifier_lab.common.confinement import why_it_cannot_confine
from verifier_lab.common.course import course_folder, home_folder
from verifier_lab.common.files import explain_write_errors
from verifier_lab.doctor.claude_code import State, examine_claude_code
from verifier_lab.doctor.files import (
    course_steps,
    how_to_restore,
    in_words,
    lab_steps,
    own_code_steps,
    run_all,
    try_course_server,
)
from verifier_lab.errors import LabError
from verifier_lab.labs import Lab, course_lab
from verifier_lab.labs.finding import recorded_runs
from verifier_lab.models.endpoint import Endpoint
from verifier_lab.models.probe import probe
from verifier_lab.views.lesson import build_lesson, lesson_slips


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
        "Agent definitions": lambda: _definitions(lab),
        "MCP server": lambda: _server(lab),
        "Saving": _saving,
    }
    for name, check in checks.items():
        try:
            yield SetupCheck(name, "ok", check())
        except Exception as error:  # whatever is broken, the other checks still run
            yield SetupCheck(name, "failed", in_words(error))
    yield _confinement()
    if slips := lesson_slips(lab):
        yield SetupCheck("Lesson", "warning", "\n".join(slips))
    yield from (SetupCheck(*step) for step in examine_claude_code())
    if endpoint:
        yield from (SetupCheck(*step) for step in probe(endpoint))


def _confinement() -> SetupCheck:
    if reason := why_it_cannot_confine():
        effect = "The lesson and scripted runs work. Grading, and a lab that a model plays, need --unconfined."
        return SetupCheck("Confinement", "warning", f"This system cannot confine code: {reason}\n{effect}")
    return SetupCheck("Confinement", "ok", "Code from a model or a student is confined to its own folder.")


def _packages() -> str:
    # A line with a condition is for development, or for some systems only.
    needed = [line for line in importlib.metadata.requires("verifier-lab") or () if ";" not in line]
    names = [re.split(r"[^\w-]", line)[0] for line in needed]
    try:
        return ", ".join(f"{name} {importlib.metadata.version(name)}" for name in names) + "."
    except importlib.metadata.PackageNotFoundError as error:
        raise LabError(f"{error.name} is not installed: run `pip install -r requirements.txt`.") from None


def _files(lab: Lab | None) -> str:
    with _then(lab):
        run_all(chain(lab_steps(lab), own_code_steps(lab)) if lab else course_steps())
    recorded = [each for each in (lab.recordings() if lab else recorded_runs()).values() if each.path.exists()]
    has_lesson = not lab or (lab.folder / lab.manifest.lesson).exists()
    chapters = len(build_lesson(lab)[0].chapters) if has_lesson else 0
    cases = len((lab or course_lab()).cases())
    return f"{cases} {'case' if cases == 1 else 'cases'}, {len(recorded)} recorded runs, {chapters} chapters."


@contextmanager
def _then(lab: Lab | None) -> Iterator[None]:
    """Ends a list of faults with the next step."""
    try:
        yield
    except Exception as error:
        next_step = "Mend what is named, and check again." if lab else how_to_restore()
        raise LabError(f"{in_words(error).replace(f'{course_folder()}{os.sep}', '')}\n{next_step}") from None


def _server(own: Lab | None) -> str:
    with _then(own):
        if own is None:
            return try_course_server()
        found = f"Tools from its servers: {len(own.project.tools()) - len(own.manifest.tools)}."
        lacking = [tool for tool in own.manifest.tools if tool not in LOOP_TOOLS]
        return f"{found} Only Claude Code has {', '.join(lacking)}." if lacking else found


def _definitions(own: Lab | None) -> str:
    with _then(own):
        lab = own or course_lab()
        workers = [lab.worker] if lab.manifest.worker else []
        installed = [lab.versions.load if own else lab.versions.installed]  # plain `claude` needs the course's
        run_all([*workers, *(partial(lab.versions.load, name) for name in lab.versions.shipped_files), *installed])
    names, in_use = [*(worker().name for worker in workers), *lab.versions.shipped()], lab.versions.load().name
    where = "Installed" if lab.versions.installed_file.exists() else "Used unless another is named"
    found = f"{', '.join(names)} can run. {where}: {in_use if in_use in names else 'an edited verifier'}."
    return " ".join([found, *lab.versions.warnings(lab.versions.load().definition)])


def _saving() -> str:
    with explain_write_errors(home_folder()):
        home_folder().mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=home_folder()) as file:
            file.write(bytes(1_000_000))  # about one run
    return f"Runs and verifiers are saved under {home_folder()}."
