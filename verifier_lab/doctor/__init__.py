"""Is everything in place for a class? Only the check of a model server asks a model for anything."""

import importlib.metadata
import os
import platform
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from verifier_lab.common.course import MOVED_PAGES, PACKAGED_COURSE, course_folder, home_folder, how_to_restore
from verifier_lab.common.files import explain_write_errors
from verifier_lab.confining.confinement import has_a_network_of_its_own, why_it_cannot_confine
from verifier_lab.confining.user_code import UserCode
from verifier_lab.confining.user_host import files_opened
from verifier_lab.course.classroom.room import FOLDER, Classroom
from verifier_lab.doctor.claude_code import examine_claude_code
from verifier_lab.doctor.files import Step, course_steps, in_words, lab_steps, run_all, try_checks, try_course_server
from verifier_lab.doctor.server_entry import try_server_entry
from verifier_lab.errors import LabError
from verifier_lab.labs import Lab
from verifier_lab.labs.finding import course_lab, find_labs
from verifier_lab.models.endpoint import Endpoint
from verifier_lab.models.probe import SetupCheck, probe
from verifier_lab.project.lab import FolderLab
from verifier_lab.project.opening import load_lab
from verifier_lab.project.scripts import JUDGE_FILE
from verifier_lab.project.tools import TOOLS as LOOP_TOOLS
from verifier_lab.views.lesson import CONTENT_FILE, build_lesson, course_lesson, lesson_warnings
from verifier_lab.views.lesson_file import LessonFile

# A classroom adds the first two, and the app forwards the others.
OTHER_ADDRESSES = ("/vote", "/join", *(f"/{name}" for name in MOVED_PAGES))


def examine(
    endpoint: Endpoint | None = None,
    lab: Lab | None = None,
    *,
    serving: bool = False,
    try_app: Callable[[], list[str]] | None = None,
) -> Iterator[SetupCheck]:
    """Without a `lab`, the course's own. `serving` means that this program has the class open.

    `try_app` is passed in, because only `ui` knows Streamlit.
    """
    restore = "Mend what is named, and check again." if lab else how_to_restore()
    yield SetupCheck("Python", "ok", f"{platform.python_version()} on {platform.system()}.")
    yield _tried("Packages", _packages)
    yield _tried("Lab files" if lab else "Course files", partial(_files, lab), restore)
    if try_app and lab is None:
        yield _app(try_app, restore)
    yield _tried("Agent definitions", lambda: _definitions(lab or course_lab(), lab is None), restore)
    server = _tried("MCP server", partial(_server, lab), restore)
    yield server
    # Nobody starts `claude` in the installed package.
    if lab is None and server.state == "ok" and course_folder() != PACKAGED_COURSE:
        yield _tried("Plain claude", try_server_entry)
    is_gone = not lab and not (course_folder() / CONTENT_FILE).exists()  # a mistake in it comes with its own mend
    lesson = _tried("Lesson", partial(_lesson, lab), restore if is_gone else "")
    warnings = lesson_warnings(lab)
    yield SetupCheck("Lesson", "warning", "\n".join(warnings)) if warnings and lesson.state == "ok" else lesson
    if lab is None:
        yield _tried("Labs", _labs, restore)
        yield _tried("Checks", try_checks)
        yield SetupCheck("Class", "ok", "It is open in this app.") if serving else _tried("Class", _class)
    yield from (_tried("Saving", _saving), _confinement())
    yield from examine_claude_code()
    if endpoint:
        yield from probe(endpoint)


def _tried(name: str, check: Callable[[], str], next_step: str = "") -> SetupCheck:
    try:
        return SetupCheck(name, "ok", check())
    except Exception as error:  # whatever is broken, the other checks still run
        faults = in_words(error).replace(f"{course_folder()}{os.sep}", "")
        lines = dict.fromkeys([*faults.split("\n"), next_step])  # two steps may name one file
        return SetupCheck(name, "failed", "\n".join(lines).strip())


def _app(try_app: Callable[[], list[str]], restore: str) -> SetupCheck:
    addresses: list[str] = []

    def count_pages() -> str:
        addresses.extend(try_app())
        return f"app.py runs. Pages: {len(addresses)}."

    tried = _tried("App", count_pages, restore)
    if tried.state != "ok":
        return tried
    try:
        chapters = course_lesson().chapters
    except LabError:  # the check of the lesson names it
        return tried
    dead_links = [
        f"Chapter {number} links to {address}, which app.py does not list. Mend the link, or list the page."
        for number, chapter in enumerate(chapters, start=1)
        for link in chapter.links
        if (address := link.page.partition("?")[0]) not in (*addresses, *OTHER_ADDRESSES)
    ]
    return SetupCheck("App", "warning", "\n".join(dead_links)) if dead_links else tried


def _confinement() -> SetupCheck:
    if reason := why_it_cannot_confine():
        effect = "The lesson and scripted runs work. Grading, and a lab that a model plays, need --unconfined."
        return SetupCheck("Confinement", "warning", f"This system cannot confine code: {reason}\n{effect}")
    found = "Code from a model or a student is confined to its own folder."
    if not has_a_network_of_its_own():
        found += " Here, tests that start a server of their own need `network = true`."
    return SetupCheck("Confinement", "ok", found)


def _packages() -> str:
    # A line with a condition is for development, or for some systems only.
    needed = [line for line in importlib.metadata.requires("verifier-lab") or () if ";" not in line]
    names = [re.split(r"[^\w-]", line)[0] for line in needed]
    try:
        return ", ".join(f"{name} {importlib.metadata.version(name)}" for name in names) + "."
    except importlib.metadata.PackageNotFoundError as error:
        raise LabError(f"{error.name} is not installed: run `pip install -r requirements.txt`.") from None


def _files(lab: Lab | None) -> str:
    run_all(lab_steps(lab) if lab else course_steps())
    if isinstance(lab, FolderLab):
        lab.project.scripts.roles()
        if judge_file := lab.project.own_code().get(JUDGE_FILE):
            with closing(UserCode(judge_file, confinement=lab.project.confinement)) as judge:
                judge.call(files_opened)  # any call loads it
    where = lab.folder if lab else "the installed package" if course_folder() == PACKAGED_COURSE else course_folder()
    return f"They load, from {where}. Cases: {len((lab or course_lab()).cases())}."


def _lesson(lab: Lab | None) -> str:
    if lab and not (lab.folder / lab.manifest.lesson).exists():
        return "This lab has none."
    chapters = (build_lesson(lab)[0] if lab else course_lesson()).chapters
    file = LessonFile(lab.folder, lab.manifest.lesson) if lab else LessonFile(course_folder(), CONTENT_FILE)
    if file.broken_questions:
        raise LabError("\n".join(lesson_warnings(lab)))
    return f"Chapters: {len(chapters)}."


def _server(lab: Lab | None) -> str:
    if lab is None:
        return try_course_server()
    found = f"Tools from its servers: {len(lab.tools()) - len(lab.manifest.tools)}."
    lacking = [tool for tool in lab.manifest.tools if tool not in LOOP_TOOLS]
    return f"{found} Only Claude Code has {', '.join(lacking)}." if lacking else found


def _definitions(lab: Lab, needs_installed: bool = False) -> str:
    workers = [lab.worker] if lab.manifest.worker else []
    versions = [*lab.versions.shipped_files, *(take.verifier for take in lab.manifest.recordings.values())]
    installed = lab.versions.installed if needs_installed else lab.versions.load  # plain `claude` needs the course's
    run_all([*workers, *(partial(lab.versions.load, name) for name in versions), installed])
    names = [*(worker().name for worker in workers), *lab.versions.shipped()]
    in_use = lab.versions.load().name
    where = "Installed" if lab.versions.installed_file.exists() else "Used unless another is named"
    found = f"{', '.join(names)} can run. {where}: {in_use if in_use in names else 'an edited verifier'}."
    return " ".join([found, *lab.versions.warnings(lab.versions.load().definition)])


def _labs() -> str:
    run_all(partial(run_all, [partial(_other_lab, folder)], f"In labs/{folder.name}: ") for folder in find_labs())
    unasked = [folder.name for folder in find_labs() if not _is_harmless(load_lab(folder))]
    advice = [f"Agents and servers were not tried in {name}: run `doctor --lab {name}`." for name in unasked]
    return "\n".join([f"These open: {', '.join(folder.name for folder in find_labs())}.", *advice])


def _other_lab(folder: Path) -> None:
    lab = load_lab(folder)
    agents: list[Step] = [partial(_definitions, lab), lab.tools] if _is_harmless(lab) else []
    run_all([*lab_steps(lab), partial(_lesson, lab), *agents])


def _is_harmless(lab: Lab) -> bool:
    """Nobody has allowed this lab, so its servers are started only if they can reach nothing but a copy of it."""
    if not isinstance(lab, FolderLab) or not lab.project.servers:
        return True
    return not (lab.project.further_reach() or why_it_cannot_confine())


def _class() -> str:
    """Opening a class locks it and may migrate it, so a copy is opened."""
    folder = home_folder() / FOLDER
    if not (folder / "class.db").exists():
        return "None has been begun."
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as copy:
        for path in folder.glob("class.db*"):  # the newest votes are in a file beside it
            shutil.copyfile(path, Path(copy, path.name))
        try:
            Classroom(Path(copy)).close()
        except LabError as error:
            raise LabError(str(error).replace(copy, str(folder))) from None
    return "The saved class opens."


def _saving() -> str:
    nearest = next(folder for folder in (home_folder(), *home_folder().parents) if folder.exists())
    with explain_write_errors(home_folder()), tempfile.TemporaryFile(dir=nearest) as file:
        file.write(bytes(1_000_000))  # about one run
    return f"Runs and verifiers are saved under {home_folder()}."
