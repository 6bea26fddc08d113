"""Which of a student's files is which part of the homework. What the program cannot place goes to a person."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from verifier_lab.common.files import read_text, size_in_words, write_atomically
from verifier_lab.course.homework.entries import Entry, unzip
from verifier_lab.errors import BadInput
from verifier_lab.tissue.slides import known_slides

# The names that the assignment asks for. A report is `report_SLIDE.txt`.
FILES = {Path(name).stem: name for name in ("verifier.md", "check.py", "gate.py", "audit.txt", "model.csv")}
FILES["answers"] = "answers.txt"
ROLES = {name: role for role, name in FILES.items()} | {"audit.json": "audit"}  # which earlier assignments asked for
ROLE_WORDS = "|".join(FILES)
COPY_MARK = re.compile(rf"((?:{ROLE_WORDS}|report[ _-][a-z_ -]+?))(?:-\d+| ?\(\d+\)| - copy| copy(?: \d+)?)+(?=\.)")
ATTEMPT = re.compile(r"(?:\(|attempt[ _-]?|-)(\d{1,3})\b", re.IGNORECASE)
MAX_TEXT_BYTES = 1_000_000
MAX_FILE_BYTES = 20_000_000
MAX_ZIP_BYTES = 200_000_000  # for all of one student's zips together
MAX_ZIP_FILES = 2_000
MAX_ZIP_DEPTH = 3
MAX_USED = 30

Upload = tuple[Entry, str, int]  # a file, the name that the student gave it, and the site's number for the upload


class HandIn(NamedTuple):
    file: str  # within the folder of hand-ins
    path: Path  # of our copy
    role: str  # empty for a file that only a person reads
    name: str  # as `tidy_name` gives it
    is_earlier: bool  # a later file has the same name


@dataclass
class Student:
    name: str
    id: str = ""  # the number in the course site's file names
    late: bool = False
    files: list[HandIn] = field(default_factory=list)  # the likeliest for each part first
    unused: list[str] = field(default_factory=list)  # each with the reason
    problems: list[str] = field(default_factory=list)
    doubt: str = ""  # why these may not be the files of one student, or not the only ones
    canvas_files: list[str] = field(default_factory=list)  # the uploads by Canvas's names, the latest first

    def all_of(self, *roles: str) -> list[HandIn]:
        return [each for each in self.files if each.role in roles]

    def file(self, role: str) -> Path | None:
        return next((each.path for each in self.all_of(role)), None)

    def files_digest(self) -> str:
        """Gradebooks hold it, so it must stay as it is."""
        return hashlib.sha256(b"".join(sorted(each.path.read_bytes() for each in self.files))).hexdigest()[:8]


def text_of(path: Path) -> str:
    """Empty for a file that is not text, or is too long to be read."""
    try:
        return read_text(path, MAX_TEXT_BYTES)
    except BadInput:
        return ""


def tidy_name(name: str) -> str:
    """Without what Notepad, a browser or a second upload adds, as in `Verifier (1).md.txt`."""
    lower = COPY_MARK.sub(r"\1", re.sub(r"(\.(?:md|py|json|csv|txt))\.txt$", r"\1", name.lower()))
    return lower if lower != name.lower() or lower in ROLES else name


def asked_for_role(name: str) -> str:
    return ROLES.get(tidy_name(name), "")


def slide_named_in(path: Path) -> str:
    name = re.sub(r"[ -]", "_", path.stem.lower())
    name = re.sub(r"(?<!faint_)fold(?!_artifact)", "fold_artifact", name)  # the app's title for that slide
    return next((slide.kind for slide in known_slides() if re.search(rf"(?<![a-z]){slide.kind}", name)), "")


def _role_of(path: Path) -> str:
    name, suffix = path.stem.lower(), path.suffix.lower()
    if "answer" in name and suffix != ".py":
        return ""
    if role := asked_for_role(path.name):
        return role
    if suffix == ".py":
        return "gate" if re.search(r"(?<![a-z])gate", name) or "not_done" in text_of(path) else "check"
    if suffix == ".md" and text_of(path).lstrip().startswith("---"):
        return "verifier"
    if suffix in (".txt", ".md", "") and ("report" in name or slide_named_in(path)):
        return "report"
    return {".json": "audit", ".csv": "model"}.get(suffix, "")


def unpack(student: Student, uploads: Iterable[Upload], folder: Path) -> Student:
    """Copy each file into `folder`, which the caller removes. Of two with one name, the program marks the later."""

    def likeliest_first(upload: Upload) -> tuple[object, ...]:
        entry, name, number = upload
        has_a_role_word = re.search(f"{ROLE_WORDS}|report", name.lower())
        attempt = sum(map(int, ATTEMPT.findall(str(entry.path))))
        return not asked_for_role(name), not has_a_role_word, -number, -attempt, len(entry.path.parts), entry.path

    for entry, name, _ in sorted(_unzipped(student, list(uploads)), key=likeliest_first):
        if entry.skipped or len(student.files) >= MAX_USED:
            student.unused.append(f"{entry.path} ({entry.skipped or f'only {MAX_USED} files are read'})")
            continue
        name = re.sub(r"[^\w .()-]|^\.", "_", tidy_name(name)[-60:])
        is_earlier = any(each.path.name.lower() == name.lower() for each in student.files)
        copy = folder / (f"other-{len(student.files)}-{name}" if is_earlier else name)
        try:
            if entry.size > MAX_FILE_BYTES:
                raise BadInput(f"{entry.path.name} is larger than the limit of {size_in_words(MAX_FILE_BYTES)}.")
            write_atomically(copy, entry.read())
            student.files.append(HandIn(str(entry.path), copy, "" if is_earlier else _role_of(copy), name, is_earlier))
        except BadInput as error:
            student.problems.append(str(error))
            student.unused.append(f"{entry.path} (it could not be read)")
    return student


def _unzipped(student: Student, uploads: list[Upload]) -> Iterator[Upload]:
    bytes_left = MAX_ZIP_BYTES
    files_left = MAX_ZIP_FILES
    waiting = [(upload, 0) for upload in uploads]
    while waiting:
        (entry, name, number), depth = waiting.pop()
        if not entry.is_zip:
            yield entry, name, number
            continue
        try:
            if depth == MAX_ZIP_DEPTH:
                raise BadInput(f"{entry.path.name} is inside more than {MAX_ZIP_DEPTH - 1} other zips.")
            members = unzip(entry, bytes_left, files_left)
        except BadInput as error:
            student.problems.append(str(error))
            members = [Entry(entry.path, skipped="it could not be unpacked")]
        bytes_left -= sum(each.size for each in members)
        files_left -= len(members)
        waiting += [((each, each.path.name, number), depth + 1) for each in members]
