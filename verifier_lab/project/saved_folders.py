"""Which folder of `verifiers/` is a lab's own. Two labs may have one name, so each such folder says whose it is."""

import glob
import hashlib
from contextlib import suppress
from pathlib import Path

import msgspec

from verifier_lab.agents.definition import read_definition
from verifier_lab.common.course import course_folder, home_folder, shipped_course
from verifier_lab.common.files import encodable, write_atomically
from verifier_lab.errors import LabError
from verifier_lab.labs.manifest import FILE, read_manifest
from verifier_lab.labs.replaying import folders_in, opened_folders

SAVED = "verifiers"
OWNERS = ".lab.json"
TAG_CHARS = 8


def saved_folder(lab: Path, name: str) -> str:
    """Within any user's home: `verifiers/NAME` for the first lab of a name, and `verifiers/NAME-TAG` for others."""
    place = _place_of(lab)
    plain = home_folder() / SAVED / name
    first_owners = _owners(plain)
    if not first_owners:
        first_owners = _known_labs_named(name) or [place]
        if first_owners == [place] == [f"labs/{name}"]:  # the usual case needs no record
            return f"{SAVED}/{name}"
        _record(plain, first_owners)
    folders = [plain, *sorted(plain.parent.glob(f"{glob.escape(name)}-{'[0-9a-f]' * TAG_CHARS}"))]
    owners = {folder: _owners(folder) for folder in folders} | {plain: first_owners}
    for folder in folders:
        if owners[folder] == [place]:
            return f"{SAVED}/{folder.name}"

    own = plain.with_name(f"{name}-{hashlib.sha256(place.encode()).hexdigest()[:TAG_CHARS]}")
    left = [folder for folder in folders if len(owners[folder]) == 1 and not _manifest_at(owners[folder][0]).exists()]
    if place not in first_owners and len(left) == 1:  # the lab has been moved, and its verifiers follow it
        own = left[0]
    elif place in first_owners or _may_have_used(plain, lab):
        _take_share(plain, own.name, place, first_owners)
    _record(own, [place])
    return f"{SAVED}/{own.name}"


def _place_of(lab: Path) -> str:
    """A course's own labs move with it, and with each new release."""
    lab = lab.resolve()
    is_the_courses = lab.parent in (course_folder() / "labs", shipped_course() / "labs")
    return encodable(f"labs/{lab.name}" if is_the_courses else str(lab))


def _manifest_at(place: str) -> Path:
    own = course_folder() / place / FILE
    return own if own.exists() else shipped_course() / place / FILE


def _known_labs_named(name: str) -> list[str]:
    """Those that may have saved in a folder which does not say whose it is."""
    listed = [path for base in (course_folder(), shipped_course(), Path.cwd()) for path in base.glob("labs/*/")]
    places = []
    for place in dict.fromkeys(map(_place_of, [*listed, *map(Path, opened_folders())])):
        with suppress(LabError):  # it is no lab now
            if (read_manifest(_manifest_at(place)).name or Path(place).name) == name:
                places.append(place)
    return places


def _may_have_used(shared: Path, lab: Path) -> bool:
    """A lab in some working directory's `labs/` is in no list. It counts if it is older than the folder's record."""
    return lab.parent.name == "labs" and _changed_at(lab / FILE) < _changed_at(shared / OWNERS)


def _take_share(shared: Path, own: str, place: str, sharers: list[str]) -> None:
    """Copy what was saved before the folder had a record, unless it is plainly another lab's. Nothing is removed."""
    others = {_checker_at(each) for each in sharers} - {_checker_at(place), None}
    recorded_at = _changed_at(shared / OWNERS)
    for home in (home_folder(), *home_folder().glob("classroom/visitors/*/")):
        source = home / SAVED / shared.name
        for path in source.rglob("*"):
            copy = home / SAVED / own / path.relative_to(source)
            is_earlier = (
                path.is_file() and path.name != OWNERS and (len(sharers) > 1 or _changed_at(path) < recorded_at)
            )
            if is_earlier and not copy.exists() and _agent_in(path) not in others:
                write_atomically(copy, path.read_bytes())


def _changed_at(path: Path) -> float:
    return path.stat().st_mtime if path.exists() else 0


def _checker_at(place: str) -> str | None:
    with suppress(LabError):
        return read_manifest(_manifest_at(place)).checker
    return None


def _agent_in(path: Path) -> str | None:
    with suppress(LabError):
        return read_definition(path).name
    return None


def _owners(folder: Path) -> list[str]:
    return folders_in(folder / OWNERS)


def _record(folder: Path, places: list[str]) -> None:
    with suppress(LabError):  # the lab opens all the same, and nothing can be saved there either
        write_atomically(folder / OWNERS, msgspec.json.encode({"format": 1, "folders": places}))
