"""Whose files are whose, in a folder as a course site exports it."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from verifier_lab.course.homework.entries import NOT_WORK, Entry, entries_in, unzip
from verifier_lab.course.homework.hand_ins import ROLE_WORDS, Student, asked_for_role, unpack
from verifier_lab.labs.verifiers import unused_name

# A group's name may hold `_`, and may end in a small number. Text typed into Canvas has no number of its own.
CANVAS_FILE = r"_(?:(?P<upload>\d+)_|(?=(?:text|link)\.html))(?P<file>.+)"
CANVAS_NAME = r"(?P<name>.+?(?:_\d\d?(?=_(?:LATE_)?\d{3,}_(?:\d+_|text|link)))?)"
CANVAS = re.compile(rf"{CANVAS_NAME}_(?P<late>(?i:LATE)_)?(?P<id>\d+){CANVAS_FILE}")
ANONYMOUS = re.compile(rf"(?P<late>LATE_)?(?P<name>anon_[a-zA-Z0-9]{{5}}){CANVAS_FILE}")
MOODLE = re.compile(r"(?P<name>.+?)_(?P<id>\d+)_assignsubmission_[a-z]+_?(?P<file>.*)")
BY_HAND = re.compile(
    rf"(?P<name>.+?)(?:[ _-]+(?P<late>late)|[ _-]+attempt[ _-]?\d+| ?\(\d+\))*"
    rf"(?:[ _-]+(?P<file>(?:{ROLE_WORDS})\b.*|report_.*))?",
    re.IGNORECASE,
)
WRAPPER = re.compile(r"submissions?|hand[ _-]?ins?|export|download", re.IGNORECASE)
NOBODYS = re.compile(r"readme(\..*)?|index\.html?|.*\.(csv|xlsx?|toml)", re.IGNORECASE)


class Owner(NamedTuple):
    name: str
    id: str = ""
    late: bool = False
    file: str = ""  # what the student had called it, where the site has renamed it
    upload: int = 0  # higher is later


Files = list[tuple[Owner, Entry]]


def read_class(source: Path, scratch: Path, ignore: Collection[Path] = ()) -> tuple[list[Student], list[str]]:
    """Each student, with their files copied under `scratch`; and a sentence for each file that is nobody's."""
    ours = [path.resolve() for path in ignore]
    entries = [each for each in entries_in(source) if not any(map((source.resolve() / each.path).is_relative_to, ours))]
    entries, depth, strays = _unwrapped(entries, is_class=source.is_file())
    said = [f"{each.path} ({each.skipped or 'it is no student’s'})" for each in strays]
    tops = [each.path.parts[depth] for each in entries if each.path.parts[depth + 1 :] == ()]
    zips = [top for top in tops if top.lower().endswith(".zip")]
    if any(map(asked_for_role, tops)) and len(zips) < 2:  # files under the assignment's own names: one student's
        name = entries[0].path.parts[depth - 1].removesuffix(".zip") if depth else source.resolve().name
        return [unpack(Student(name), [(each, each.path.name, 0) for each in entries], scratch / "0")], said
    groups: dict[tuple[str, str], Files] = defaultdict(list)
    owners = [_owner(entry, depth) for entry in entries]
    files_of = Counter(owner.name.casefold() for owner in owners)
    for owner, entry in zip(owners, entries, strict=True):
        is_by_hand = not _by_a_site(entry.path.parts[depth])
        if owner.file and is_by_hand and files_of[owner.name.casefold()] == 1:  # alone, my_check.py is not My's check
            owner = Owner(entry.path.stem)
        groups[owner.name.casefold() if is_by_hand else owner.name, owner.id].append((owner, entry))
    students: list[Student] = []
    for _, group in sorted(groups.items()):
        for student, own in _students_in(group, depth):
            files = [(entry, owner.file or entry.path.name, owner.upload) for owner, entry in own]
            students.append(unpack(student, files, scratch / str(len(students))))
    return students, said


def _students_in(group: Files, depth: int) -> list[tuple[Student, Files]]:
    """Files that bear one name. Only a site's id shows that two zips or folders are from the same person."""
    first = group[0][0]
    whole = Student(first.name, first.id, any(owner.late for owner, _ in group))
    if _by_a_site(group[0][1].path.parts[depth]):
        latest_first = sorted(group, key=lambda each: -each[0].upload)
        whole.canvas_files = [entry.path.name for owner, entry in latest_first if owner.upload]
        return [(whole, group)]
    zips = [(owner, entry) for owner, entry in group if entry.is_zip and len(entry.path.parts) == depth + 1]
    folders = {entry.path.parts[depth] for _, entry in group if len(entry.path.parts) > depth + 1}
    names = " and ".join(sorted([*folders, *(entry.path.name for _, entry in zips)]))
    if len(zips) < 2:
        if len(folders) + len(zips) > 1:
            whole.doubt = f"{names} are read as one student's attempts. If they are from two students, rename one."
        return [(whole, group)]
    doubt = f"{names} may be from one student or from several, so each zip is a hand-in of its own."
    apart = [(unicodedata.normalize("NFC", entry.path.stem), [(owner, entry)]) for owner, entry in zips]
    if rest := [each for each in group if each not in zips]:
        apart.append((first.name, rest))
    found: list[tuple[Student, Files]] = []
    for name, files in apart:
        name = unused_name(name, [student.name for student, _ in found])
        found.append((Student(name, late=any(owner.late for owner, _ in files), doubt=doubt), files))
    return found


def read_student(source: Path, scratch: Path) -> Student:
    return unpack(Student(source.resolve().name), [(each, each.path.name, 0) for each in entries_in(source)], scratch)


def _unwrapped(entries: list[Entry], depth: int = 0, is_class: bool = False) -> tuple[list[Entry], int, list[Entry]]:
    """Go down through any folder or zip that holds the whole class. Returns the depth at which students are named."""
    strays = [each for each in entries if _is_stray(each, depth)]
    entries = [each for each in entries if not _is_stray(each, depth)]
    tops = {each.path.parts[depth] for each in entries}
    top = min(tops, default="")
    if len(tops) != 1 or _by_a_site(top):
        return entries, depth, strays
    inside = unzip(entries[0]) if entries[0].is_zip and len(entries[0].path.parts) == depth + 1 else entries
    below = [PurePosixPath(*each.path.parts[depth + 1 :]) for each in inside if not _is_stray(each, depth + 1)]
    if not all(path.parts for path in below):
        return entries, depth, strays
    inner, inner_depth, inner_strays = _unwrapped(inside, depth + 1)
    if is_class or inner_depth > depth + 1 or _is_a_class(top, below):
        return inner, inner_depth, strays + inner_strays
    return entries, depth, strays


def _is_a_class(name: str, paths: list[PurePosixPath]) -> bool:
    loose = [path.name for path in paths if len(path.parts) == 1 and path.suffix.lower() != ".zip"]
    zips = [path for path in paths if len(path.parts) == 1 and path.suffix.lower() == ".zip"]
    if any(map(asked_for_role, loose)) and len(zips) < 2:
        return False
    tops = {path.parts[0] for path in paths}
    if WRAPPER.search(name) or any(_by_a_site(top) or WRAPPER.search(top) for top in tops):
        return True
    roles = [role for path in paths if (role := asked_for_role(path.name))]
    has_twice = len(roles) != len(set(roles))  # two verifiers, two students
    return len(zips) > 1 or (len(tops - set(loose)) > 1 and (has_twice or not roles))


def _is_stray(entry: Entry, depth: int) -> bool:
    is_here = len(entry.path.parts) == depth + 1 and not _by_a_site(entry.path.name)
    is_other = NOBODYS.fullmatch(entry.path.name) and not asked_for_role(entry.path.name)
    return is_here and bool(entry.skipped == NOT_WORK or is_other)


def _by_a_site(name: str) -> re.Match[str] | None:
    return MOODLE.fullmatch(name) or ANONYMOUS.fullmatch(name) or CANVAS.fullmatch(name)


def _owner(entry: Entry, depth: int) -> Owner:
    top = unicodedata.normalize("NFC", entry.path.parts[depth])
    is_loose = len(entry.path.parts) == depth + 1
    stem = re.sub(r"(\.(md|py))?\.\w{1,5}$", "", top) if is_loose and not entry.skipped else top
    match = _by_a_site(top) or BY_HAND.fullmatch(stem)
    found = {name: value for name, value in (match.groupdict() if match else {}).items() if value}
    file = found.get("file", "") if is_loose else ""
    file += top.removeprefix(stem) if file and not _by_a_site(top) else ""
    return Owner(found.get("name", top), found.get("id", ""), "late" in found, file, int(found.get("upload", "0")[:18]))
