"""`grade` and `homework`: a class's hand-ins into a gradebook, and one student's look at their own."""

import codecs
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from verifier_lab.cli.grade_marking import ClassMarking, work_at
from verifier_lab.cli.options import force_option, unconfined_option
from verifier_lab.cli.running import ask, note, show
from verifier_lab.cli.slides import draw_ahead, draw_for_checks
from verifier_lab.common.outputs import Outputs
from verifier_lab.common.parallel import in_parallel
from verifier_lab.common.tables import csv_text
from verifier_lab.confining.confinement import require_confinement, why_it_cannot_confine
from verifier_lab.course.homework import file_scores
from verifier_lab.course.homework.desk import Desk
from verifier_lab.course.homework.exam import (
    TIME_LIMIT_S,
    UNSEEN_KIND,
    Exam,
    graded_cases,
    graded_recipes,
    read_verifier,
)
from verifier_lab.course.homework.feedback import feedback
from verifier_lab.course.homework.grading_again import exam_digest
from verifier_lab.course.homework.hand_ins import Student
from verifier_lab.course.homework.marking import mark
from verifier_lab.course.homework.records import Record
from verifier_lab.course.homework.roster import Roster
from verifier_lab.course.homework.rubric import Rubric, read_rubric
from verifier_lab.course.homework.sheet import Sheet
from verifier_lab.course.homework.students import read_class, read_student
from verifier_lab.course.homework.writing import Places
from verifier_lab.errors import BadInput
from verifier_lab.labs.finding import course_lab
from verifier_lab.labs.lab import DEFAULT_SEED
from verifier_lab.tissue.scoreboard.cases import draw_cases

A_FILE = click.Path(dir_okay=False, path_type=Path)
folder_argument = click.argument("folder", type=click.Path(exists=True, path_type=Path))
rubric_option = click.option("--rubric", "rubric_file", type=A_FILE, help="Default: docs/rubric.toml.")


@click.command()
@folder_argument
@click.option("--seed", type=int, required=True, help="A secret number, from which new slides are drawn.")
@click.option("--gradebook", metavar="FILE.csv", type=A_FILE, help="A line for each student, with all the marks.")
@click.option("--roster", "roster_file", metavar="SITE.csv", type=A_FILE, help="Canvas's or Moodle's file of marks.")
@click.option("--column", metavar="NAME", help="The homework's column in a Canvas roster.")
@click.option("--upload", metavar="FILE.csv", type=A_FILE, help="The finished marks, for the course site.")
@click.option("-o", "--output", metavar="FILE.csv", type=A_FILE, help="A line of figures for each verifier and check.")
@rubric_option
@click.option("--mark/--no-mark", "with_page", default=None, help="Open the marking page. Default: in a terminal.")
@click.option("--yes", is_flag=True, help="Run the students' Python without asking.")
@click.option("--no-python", is_flag=True, help="Grade without running the students' Python.")
@unconfined_option
@force_option
@click.option(
    "--time-limit",
    type=click.IntRange(1),
    default=TIME_LIMIT_S,
    show_default=True,
    help="Seconds for each file of checks.",
)
def grade(
    folder: Path,
    seed: int,
    gradebook: Path | None,
    roster_file: Path | None,
    column: str | None,
    upload: Path | None,
    output: Path | None,
    rubric_file: Path | None,
    with_page: bool | None,
    yes: bool,
    no_python: bool,
    force: bool,
    time_limit: int,
) -> int:
    """Grade the homework in FOLDER, which may be a course site's export or its zip."""
    rubric = read_rubric(rubric_file)
    tables = [path for path in (gradebook, upload, output) if path]
    if (upload or column) and not roster_file:
        raise BadInput("--upload and --column need --roster, which is the course site's own file of marks.")
    if not tables or len({path.resolve() for path in tables}) < len(tables):
        raise BadInput("Name the file to write: --gradebook, --upload or -o, with a different FILE.csv for each.")
    for path in tables:
        if path.exists() and path.resolve().is_relative_to(folder.resolve()) and path.suffix.lower() != ".csv":
            raise BadInput(f"{path} is a hand-in: write the grades to another file.")
    if roster_file and roster_file.resolve() in [path.resolve() for path in tables]:
        raise BadInput(f"{roster_file} is the site's own file, which is only read. Name another file to write.")
    roster = Roster(roster_file, column, rubric.out_of) if roster_file else None
    places = Places(tables[0], gradebook, upload)
    ours = [*tables, places.marking, places.feedback, places.feedback_zip]
    with _scratch() as scratch:
        students, strays = read_class(folder, scratch, ignore=ours)
        _require_work(folder, students)
        # Next year's export may have the same name, so it is the students who tell one class from another.
        outputs = Outputs(f"grade {folder.resolve()} {seed} {[(each.name, each.id) for each in students]}", force)
        if output:
            outputs.check(output)
        marking = None
        if gradebook or roster:
            marking = ClassMarking(places, students, rubric, exam_digest(rubric, seed, time_limit), force=force)
        for sentence in (*strays, *(each for student in students for each in student.unused if not marking)):
            note(f"Not used: {sentence}")
        for doubt in dict.fromkeys(student.doubt for student in students if student.doubt):
            note(doubt)
        programs = [each.file for student in students for each in student.all_of("check", "gate")]
        if not no_python and not _may_run(marking.programs() if marking and not output else programs, yes=yes):
            note("Nothing was run or written. To grade all but the Python, add --no-python.")
            return 1
        make_exam = partial(_exam, rubric, seed, None if no_python else time_limit)
        if output:
            outputs.write(output, _score_files(make_exam(with_unseen=False), students))
        if not marking:
            return 0
        tried = marking.try_what_is_new(make_exam)
        store = marking.keep(tried)
    troubled = [key for key, results in tried.items() if any(each.had_trouble for each in results.values())]
    if troubled:
        names = ", ".join(marking.students[key].name for key in troubled)
        note(f"Error: The grader could not finish {names}. That cost them no points. Grade again.")
    if with_page is None:
        with_page = sys.stdin.isatty() and sys.stdout.isatty()
    with closing(store):
        work_at(Desk(store, rubric, roster, places), with_page=with_page, force=force)
    return 1 if troubled else 0


def _exam(rubric: Rubric, seed: int, python_s: float | None, *, with_unseen: bool = True) -> Exam:
    draw_ahead(graded_recipes(seed, rubric.slides_per_kind))
    cases = [
        case for case in graded_cases(seed, rubric.slides_per_kind) if with_unseen or case.slide.kind != UNSEEN_KIND
    ]
    return Exam(rubric, cases, seed, python_s)


def _require_work(folder: Path, students: list[Student]) -> None:
    if not any(student.files or student.problems for student in students):
        raise BadInput(f"{folder} holds no verifiers (*.md), no checks (*.py) and no other part of the homework.")


def _may_run(programs: list[str], *, yes: bool) -> bool:
    if not programs:
        return True
    require_confinement("The students' Python")
    if yes:
        return True
    note("\n".join(f"  {file}" for file in programs))
    how = "with all your rights" if why_it_cannot_confine() else "confined, with no network and none of your files"
    return ask(f"These files are students' Python. They would run {how}. Run them?")


def _score_files(exam: Exam, students: list[Student]) -> bytes:
    lines: list[list[object]] = []
    problem = file_scores.HEADER.index("problem")
    for student, own in zip(students, in_parallel(partial(file_scores.lines_of, exam), students), strict=True):
        lines += own
        said = [*student.problems, *(str(line[problem]) for line in own if line[problem])]
        for file in student.all_of("verifier"):
            with suppress(BadInput):  # its line says why
                said += course_lab().versions.warnings(read_verifier(file.path, student).definition)
        note(f"{student.name}: {' '.join(said) or 'scored.'}")
    scored = sum(not line[problem] for line in lines)
    click.echo(f"Scored {scored} of {len(lines)} hand-ins with scripted agents. Students: {len(students)}.")
    return codecs.BOM_UTF8 + csv_text([file_scores.HEADER, *lines]).encode()  # without the mark, Excel garbles accents


@click.command()
@folder_argument
@rubric_option
def homework(folder: Path, rubric_file: Path | None) -> int:
    """Check your own hand-in, a FOLDER or a zip, on the scoreboard's slides. This runs its Python."""
    rubric = read_rubric(rubric_file)
    with _scratch() as scratch:
        student = read_student(folder, scratch)
        _require_work(folder, [student])
        draw_for_checks([each.path for each in student.all_of("check")], DEFAULT_SEED)
        exam = Exam(rubric, draw_cases(DEFAULT_SEED), None, TIME_LIMIT_S)
        record = Record.of(student, mark(exam, student, rubric.tasks))
    show([*feedback(Sheet(0, record, {}, rubric), record.name).splitlines(), *record.flags])
    click.echo("You are graded on other slides, so your figures will differ a little.")
    return int(bool(record.problems))


@contextmanager
def _scratch() -> Iterator[Path]:
    with TemporaryDirectory(prefix="verifier-lab-grade-", ignore_cleanup_errors=True) as name:
        yield Path(name)
