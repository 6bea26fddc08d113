"""Opening a lab that the user names. That runs none of its folder's code."""

from contextlib import suppress
from pathlib import Path

import msgspec

from verifier_lab.common.course import OPENED_LABS, course_folder, home_folder, is_course_folder
from verifier_lab.common.files import write_atomically
from verifier_lab.errors import BadInput, LabError
from verifier_lab.labs.finding import course_lab, find_labs, make_lab
from verifier_lab.labs.lab import Lab
from verifier_lab.labs.manifest import FILE, read_manifest
from verifier_lab.labs.replaying import opened_folders, opened_labs
from verifier_lab.project.lab import FolderLab
from verifier_lab.project.saved_folders import saved_folder


def load_lab(named: str | Path) -> Lab:
    """A folder, or the name of a lab in `labs/`."""
    folder = Path(named)
    if not folder.exists() and folder.parent in (Path(), Path("labs")):
        folder = next((each for each in find_labs() if each.name == folder.name), folder)
    folder = folder.resolve().parent if folder.name == FILE else folder.resolve()
    if not folder.is_dir():
        raise BadInput(f"There is no lab at {named}. To make one: `verifier-lab new {named}`.")
    if folder == course_folder():
        return course_lab()
    if is_course_folder(folder):
        raise BadInput(f"{named} is another course folder. Start Verifier Lab there, or set VERIFIER_LAB_COURSE.")
    if not (folder / FILE).exists():
        raise BadInput(f"{named} has no {FILE}. To add a lab's files to it: `verifier-lab new {named}`.")
    return make_lab(folder, read_manifest(folder / FILE), FolderLab)


def remember(lab: Lab) -> None:
    if lab.folder not in (course_folder(), *find_labs(), *opened_labs()):
        with suppress(LabError, UnicodeError):  # the lab opens all the same
            saved_folder(lab.folder, lab.name)  # first, or it would count among those that may have saved before
            listed = {"format": 1, "folders": [*opened_folders(), str(lab.folder)]}
            write_atomically(home_folder() / OPENED_LABS, msgspec.json.encode(listed))
