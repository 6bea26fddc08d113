"""A made-up class whose hand-ins come from the workbench, as each course site exports it."""

import csv
import io
import re
import subprocess
import sys
import zipfile
from contextlib import closing, contextmanager

from tests.support import bare_environment, end, wait_until
from tests.workbench.plays import SOLUTIONS
from verifier_lab.course.homework.desk import Desk
from verifier_lab.course.homework.roster import Roster
from verifier_lab.course.homework.rubric import read_rubric
from verifier_lab.course.homework.store import Store
from verifier_lab.course.homework.writing import Places
from verifier_lab.course.workbench.levels import read_levels
from verifier_lab.course.workbench.playing.hand_in import hand_in

PEOPLE = {"11": "Ann Lée", "12": "Wei Chen", "13": "Wei Chen", "14": "Łukasz Żak", "15": "Bob Ruiz", "16": "Sam Young"}
HANDED_IN = ("11", "12", "13", "14", "15")
SITE_FLAGS = "--roster", "site.csv", "--upload", "upload.csv"
READ = "reports_read", "v3_read", "audit_read"


def from_the_workbench(number, solved=("five_checks", "five_again"), **answers):
    """The zip that the page's own code makes. With these two reports and an audit, the program gives 2 points."""
    answers = {
        level: f"On {level}, by number {number}." for level in ("reports", "tears", "blots", "reading")
    } | answers
    work = {f"text/{step}": SOLUTIONS[step] for step in solved} | {"name": PEOPLE[number]}
    return hand_in(read_levels(), work | {f"answer/{level}": text for level, text in answers.items()}).as_zip()


def file_name(site, number, upload=900):
    first, last = PEOPLE[number].split()
    if site == "canvas":
        return f"{last.lower()}{first.lower()}_{number}_{upload}{number}_{PEOPLE[number]}.zip"
    return f"{PEOPLE[number]}_{number}_assignsubmission_file/{PEOPLE[number]}.zip"


def roster_of(site):
    if site == "canvas":
        lines = ["Student,ID,SIS User ID,SIS Login ID,Section,Quiz (1),Homework (2),Current Score"]
        lines += [",,,,,,Manual Posting,", "    Points Possible,,,,,10.00,20.00,(read only)"]
        lines += [f'"{", ".join(name.split()[::-1])}",{n},00{n},u{n},A,9.00,,90.00' for n, name in PEOPLE.items()]
    else:
        lines = ["Identifier,Full name,Status,Grade,Maximum grade,Last modified (grade),Feedback comments"]
        lines += [f"Participant {n},{name},Submitted,,20.00,-," for n, name in PEOPLE.items()]
    return "\n".join(lines) + "\n"


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def unzipped(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@contextmanager
def desk_in(folder, rubric_file=None):
    """What the page works on, for a class that `grade` has seen."""
    rubric = read_rubric(rubric_file)
    site = folder / "site.csv"
    places = Places(folder / "grades.csv", folder / "grades.csv", folder / "upload.csv" if site.exists() else None)
    with closing(Store(places.marking)) as store:
        yield Desk(store, rubric, Roster(site, None, rubric.out_of) if site.exists() else None, places)


def sheet_of(desk, who):
    [sheet] = [each for each in desk.sheets.values() if who in (each.record.id, each.record.name)]
    return sheet


def type_in(desk, who, *marks, **fields):
    for field, text in (dict(zip(READ, marks, strict=False)) | fields).items():
        sheet = sheet_of(desk, who)
        desk.enter(sheet.key, field, str(text), sheet.version(field))


class Marking:
    """`grade --mark` as a process. Its input is empty, so it would end if it asked to run any Python."""

    def __init__(self, folder, rubric, *more):
        self.log = folder / "marking.log"
        arguments = "grade", "in", "--seed", "987", "--rubric", str(rubric), "--gradebook", "grades.csv", "--mark"
        command = [sys.executable, "-m", "verifier_lab", *arguments, *more]
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                command,
                env=bare_environment(rubric.parent),
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def __enter__(self):
        try:
            self.link = wait_until(self._link, timeout=180)
        except BaseException:
            self.process.kill()
            raise
        return self

    def __exit__(self, *_):
        end(self.process)
        assert "Traceback" not in self.log.read_text(), self.log.read_text()

    def _link(self):
        assert self.process.poll() is None, self.log.read_text()
        found = re.search(r"Mark at (\S+) ", self.log.read_text())
        return found and found[1]
