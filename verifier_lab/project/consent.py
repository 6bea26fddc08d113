"""A lab may have been sent by anyone. If its code would reach more than a copy of the lab, the user is asked once."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from verifier_lab.common.course import course_folder, home_folder, shipped_course
from verifier_lab.common.files import digest_of, write_atomically
from verifier_lab.confining import UNCONFINED
from verifier_lab.confining.confinement import why_it_cannot_confine
from verifier_lab.errors import LabError
from verifier_lab.project.folder import Project
from verifier_lab.project.servers import RUN_FOLDER

EXAMPLE = "labs/all_tests_pass"


def needs_consent(project: Project) -> bool:
    if not project.starts():
        return False
    if why_it_cannot_confine():
        is_the_example = project.folder in (shipped_course() / EXAMPLE, course_folder() / EXAMPLE)
        would_run_unasked = project.servers or project.own_code() or project.manifest.test
        is_loose = bool(would_run_unasked) and not is_the_example and not os.environ.get(UNCONFINED)
    else:
        is_loose = bool(project.further_reach())
    return is_loose and not _mark_of(project).exists()


def give_consent(project: Project) -> None:
    with suppress(LabError):  # then the user is asked again next time
        write_atomically(_mark_of(project), b"")


def _mark_of(project: Project) -> Path:
    """It holds for this folder, for what the lab starts and reaches, and for the text of the files that it starts."""
    words = [word.replace(RUN_FOLDER, ".") for server in project.servers for word in server.command]
    code = {name: path for name, path in project.files.items() if name in words or f"./{name}" in words}
    asked = project.folder, project.starts(), project.servers, digest_of(code | project.own_code())
    return home_folder() / "runs" / ".allowed" / hashlib.sha256(ascii(asked).encode()).hexdigest()
