"""`grade` and `homework`: a class's hand-ins into a gradebook, and one student's look at their own."""

import codecs
import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from verifier_lab.cli.options import force_option, unconfined_option
from verifier_lab.cli.running import ask, note, show
from verifier_lab.cli.slides import draw_ahead, draw_for_checks
from verifier_lab.common.files import write_atomically
from verifier_lab.common.outputs import Outputs
from verifier_lab.common.parallel import in_parallel
from verifier_lab.common.tables import csv_text
from verifier_lab.confining.confinement import require_confinement, why_it_cannot_confine
from verifier_lab.course.homework import file_scores
from verifier_lab.course.homework.exam import (
    TIME_LIMIT_S,
    UNSEEN_KIND,
    Exam,
    graded_cases,
    graded_recipes,
    read_verifier,
)
from verifier_lab.course.homework.feedback import feedback, file_names, marking_page
from verifier_lab.course.homework.gradebook import Gradebook
from verifier_lab.course.homework.hand_ins import Student
from verifier_lab.course.homework.marking import Marks, mark
from verifier_lab.course.homework.originality import signs_of_copying
from verifier_lab.course.homework.roster import Roster
from verifier_lab.course.homework.rubric import Rubric, read_rubric
from verifier_lab.course.homework.students import read_class, read_student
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
@click.option("--gradebook", metavar="FILE.csv", type=A_FILE, help="A line for each student. Your marks are kept.")
@click.option("--roster", "roster_file", metavar="SITE.csv", type=A_FILE, help="Canvas's or Moodle's file of marks.")
@click.option("--column", metavar="NAME", help="The homework's column in a Canvas roster.")
@click.option("--upload", metavar="FILE.csv", type=A_FILE, help="The roster with the totals filled in.")
@click.option("-o", "--output", metavar="FILE.csv", type=A_FILE, help="A line of figures for each verifier and check.")
@rubric_option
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
    roster = Roster(roster_file, column, rubric.out_of) if roster_file else None
    beside = [_beside(gradebook, name) for name in ("feedback", "marking")] if gradebook else []
    with _scratch() as scratch:
        students, strays = read_class(folder, scratch, ignore=[*tables, *beside])
        _require_work(folder, students)
        # Next year's export may have the same name, so it is the students who tell one class from another.
        outputs = Outputs(f"grade {folder.resolve()} {seed} {[(each.name, each.id) for each in students]}", force)
        uploads = Outputs(f"grade --upload {(gradebook or folder).resolve()}", force)
        for writer, table in ((outputs, output), (uploads, upload)):
            if table:
                writer.check(table)
        _open_gradebook(gradebook, rubric, students, force=force)  # now, so that a mistake in it costs no waiting
        for sentence in (*strays, *(each for student in students for each in student.unused if not gradebook)):
            note(f"Not used: {sentence}")
        if not no_python and not _may_run(students, yes=yes):
            note("Nothing was run or written. To grade all but the Python, add --no-python.")
            return 1
        draw_ahead(graded_recipes(seed, rubric.slides_per_kind))
        cases = graded_cases(seed, rubric.slides_per_kind)
        python_s = None if no_python else time_limit
        if output:
            known = [case for case in cases if case.slide.kind != UNSEEN_KIND]
            outputs.write(output, _score_files(Exam(rubric, known, seed, python_s), students))
        if not (gradebook or roster):
            return 0
        marked = _mark_all(Exam(rubric, cases, seed, python_s), students)
        book = _enter_marks(marked, gradebook, rubric, force=force)
    if roster:
        show(roster.fill(book))
    if roster and upload:
        uploads.write(upload, roster.table.encode())
        show([f"Wrote {upload}, with the totals in the column {roster.title}."])
    if troubled := [marks.student.name for marks in marked if marks.had_trouble]:
        note(f"Error: The grader could not finish {', '.join(troubled)}. That cost them no points. Grade again.")
    return 1 if troubled else 0


def _beside(gradebook: Path, name: str) -> Path:
    return gradebook.with_name(f"{gradebook.stem}-{name}")


def _require_work(folder: Path, students: list[Student]) -> None:
    if not any(student.files or student.problems for student in students):
        raise BadInput(f"{folder} holds no verifiers (*.md), no checks (*.py) and no other part of the homework.")


def _open_gradebook(path: Path | None, rubric: Rubric, students: list[Student], *, force: bool) -> Gradebook:
    """With its earlier lines, if it is this class's. Any other file is in the way."""
    book = Gradebook(rubric)
    if path is None:
        return book
    book.read(path)
    lines = [line for line in map(book.line_of, students) if line]
    if book.lines and not lines and not force:
        raise BadInput(f"{path} has none of these students. Name another file, or add --force to replace it.")
    Outputs("grade", force or bool(lines), can_be_made_again=False).check(path)
    for line in lines:
        book.numbers_in(line)  # refuses what is no mark
    return book if lines else Gradebook(rubric)


def _enter_marks(marked: list[Marks], path: Path | None, rubric: Rubric, *, force: bool) -> Gradebook:
    """The gradebook is read again, because the instructor may have saved it while the program worked."""
    students = [marks.student for marks in marked]
    book = _open_gradebook(path, rubric, students, force=force)
    for marks in marked:
        for sentence in book.enter(marks):
            note(sentence)
    current = [book.line_of(student) for student in students]
    for line in book.lines:
        if line["student"].strip() and line not in current:
            note(f"{line['student']}: No hand-in has this name and id. The line is kept.")
    if path is None:
        return book
    feedback_folder, page_folder = _beside(path, "feedback"), _beside(path, "marking")
    if path.is_file() and (before := path.read_bytes()) not in (b"", book.encode()):
        write_atomically(page_folder / f"earlier/{hashlib.sha256(before).hexdigest()[:8]}.csv", before)
    Outputs("grade", force=True, can_be_made_again=False).write(path, book.encode())

    files = {page_folder / name: content for name, content in marking_page(marked, book).items()}
    for name, marks, line in zip(file_names(students), marked, current, strict=True):
        text = feedback(marks, rubric, book.numbers_in(line), line.get("comment", ""))
        files[feedback_folder / f"{name}.txt"] = text.encode(errors="replace")
    _write_keeping_edits(files, Outputs("grade", force, has_a_copy=lambda file: file.read_bytes() == files.get(file)))
    show([f"Students graded: {len(marked)}. Wrote {path}, and their feedback in {feedback_folder}."])
    if unfinished := sum(bool(line["to_read"]) for line in current):
        show([f"Still to mark: {unfinished}. Read {page_folder / 'index.html'}, and type your marks in {path}."])
    return book


def _write_keeping_edits(files: dict[Path, bytes], outputs: Outputs) -> None:
    for path, content in files.items():
        try:
            outputs.write(path, content)
        except BadInput:
            new = path.with_stem(f"{path.stem}.new")
            outputs.write(new, content)
            note(f"Kept {path}, which may hold your comments. The new one is {new.name}.")


def _may_run(students: list[Student], *, yes: bool) -> bool:
    programs = [each.file for student in students for each in student.all_of("check", "gate")]
    if not programs:
        return True
    require_confinement("The students' Python")
    if yes:
        return True
    note("\n".join(f"  {file}" for file in programs))
    how = "with all your rights" if why_it_cannot_confine() else "confined, with no network and none of your files"
    return ask(f"These files are students' Python. They would run {how}. Run them?")


def _mark_all(exam: Exam, students: list[Student]) -> list[Marks]:
    marked = []
    for marks, flags in zip(in_parallel(partial(mark, exam), students), signs_of_copying(students), strict=True):
        marks.flags += flags
        marked.append(marks)
        said = " ".join([f"{sum(marks.points.values()):g} points.", *dict.fromkeys(marks.problems), *marks.flags])
        note(f"[{len(marked)}/{len(students)}] {marks.student.name}: {said[:400]}")
    return marked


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
        marks = mark(Exam(rubric, draw_cases(DEFAULT_SEED), None, TIME_LIMIT_S), student)
    show([*feedback(marks, rubric, marks.points).splitlines(), *marks.flags])
    click.echo("You are graded on other slides, so your figures will differ a little.")
    return int(bool(marks.problems))


@contextmanager
def _scratch() -> Iterator[Path]:
    with TemporaryDirectory(prefix="verifier-lab-grade-", ignore_cleanup_errors=True) as name:
        yield Path(name)
