"""Which of a student's files is which part of the homework. Every file is either used or named as unused."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from verifier_lab.common.files import size_in_words, write_atomically
from verifier_lab.errors import BadInput
from verifier_lab.homework.entries import Entry, unzip

# Each part's file, by the name that the assignment asks for. A report is `report_SLIDE.txt`.
FILES = {
    "verifier": "verifier.md",
    "check": "check.py",
    "gate": "gate.py",
    "audit": "audit.json",
    "model": "model.csv",
    "answers": "answers.txt",
}
ROLE_WORDS = "|".join(FILES)
REPORT = re.compile(r"report[ _-]+(\w[\w -]*)\.(?:txt|md)")
TYPES = {".md": "verifier", ".py": "check"}
COPY_MARK = re.compile(rf"((?:{ROLE_WORDS}|report[ _-][a-z_ -]+?))(?:-\d+| ?\(\d+\)| - copy| copy(?: \d+)?)+(?=\.)")
ATTEMPT = re.compile(r"(?:\(|attempt[ _-]?|-)(\d{1,3})\b", re.IGNORECASE)

MAX_FILE_BYTES = 1_000_000
MAX_ZIP_BYTES = 200_000_000  # for all of one student's zips together
MAX_ZIP_FILES = 2_000
MAX_ZIP_DEPTH = 3
MAX_USED = 20

Upload = tuple[Entry, str, int]  # a file, the name that the student gave it, and the site's number for the upload


@dataclass(frozen=True)
class HandIn:
    student: str
    file: str  # within the folder of hand-ins
    path: Path  # of our copy

    @property
    def type(self) -> str:
        return role_of(self.path.name) if self.file else ""


@dataclass
class Student:
    name: str
    id: str = ""  # the course site's
    late: bool = False
    files: list[HandIn] = field(default_factory=list)  # the likeliest for each part first
    unused: list[str] = field(default_factory=list)  # each with the reason
    problems: list[str] = field(default_factory=list)

    def all_of(self, role: str) -> list[HandIn]:
        return [each for each in self.files if each.type == role]

    def file(self, role: str) -> HandIn | None:
        return next(iter(self.all_of(role)), None)


def tidy_name(name: str) -> str:
    """Without what Notepad, a browser or a second upload adds, as in `Verifier (1).md.txt`."""
    lower = COPY_MARK.sub(r"\1", re.sub(r"(\.(?:md|py|json|csv|txt))\.txt$", r"\1", name.lower()))
    return lower if lower != name.lower() or lower in FILES.values() or REPORT.fullmatch(lower) else name


def asked_for_role(name: str) -> str:
    """The part, if the file has the very name that the assignment asks for."""
    return next((role for role, asked in FILES.items() if asked == tidy_name(name)), "")


def role_of(name: str) -> str:
    path = Path(name.lower())
    if path.suffix == ".py":
        return "gate" if re.search(r"(?<![a-z])gate", path.stem) else "check"
    if "answer" in path.stem:
        return "answers"
    if REPORT.fullmatch(path.name):
        return "report"
    if path.suffix == ".md":
        return "" if path.stem in ("readme", "notes") else "verifier"
    part = {".json": "audit", ".csv": "model"}.get(path.suffix, "")
    return part if part in path.stem else ""


def unpack(student: Student, uploads: Iterable[Upload], folder: Path) -> Student:
    """Copy the latest attempt at each file into `folder`, which the caller removes."""

    def likeliest_first(upload: Upload) -> tuple[object, ...]:
        entry, name, number = upload
        attempt = sum(map(int, ATTEMPT.findall(str(entry.path))))
        return not asked_for_role(name), -number, -attempt, len(entry.path.parts), entry.path

    for entry, name, _ in sorted(_unzipped(student, list(uploads)), key=likeliest_first):
        copy = folder / re.sub(r"[^\w .()-]", "_", tidy_name(name))[-80:]
        role = role_of(copy.name)
        if earlier := next((each for each in student.files if each.path.name.lower() == copy.name.lower()), None):
            entry = entry.skip(f"{earlier.file} takes its place")
        elif len(student.files) >= MAX_USED:
            entry = entry.skip(f"only {MAX_USED} files are read")
        if entry.skipped or not role:
            student.unused.append(f"{entry.path} ({entry.skipped or 'the assignment does not ask for it'})")
            continue
        try:
            if role != "answers":  # a person reads those, in the original
                _copy(entry, copy)
            student.files.append(HandIn(student.name, str(entry.path), copy))
        except BadInput as error:
            student.problems.append(str(error))
            student.unused.append(f"{entry.path} (it could not be read)")
    return student


def _copy(entry: Entry, copy: Path) -> None:
    if entry.size > MAX_FILE_BYTES:
        raise BadInput(f"{entry.path.name} is larger than the limit of {size_in_words(MAX_FILE_BYTES)}.")
    write_atomically(copy, entry.read())


def _unzipped(student: Student, uploads: list[Upload]) -> Iterator[Upload]:
    bytes_left, files_left, waiting = MAX_ZIP_BYTES, MAX_ZIP_FILES, [(upload, 0) for upload in uploads]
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
            members = [entry.skip("it could not be unpacked")]
        bytes_left, files_left = bytes_left - sum(each.size for each in members), files_left - len(members)
        waiting += [((each, each.path.name, number), depth + 1) for each in members]
