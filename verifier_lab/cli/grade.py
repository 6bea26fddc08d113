"""`grade` and `homework`: a class's hand-ins into a gradebook, and one student's look at their own."""

import codecs
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from verifier_lab.cli.running import ask, force_option, note, shown
from verifier_lab.cli.slides import draw_ahead, draw_for_checks
from verifier_lab.cli.unconfined import unconfined_option
from verifier_lab.common.confinement import require_confinement, why_it_cannot_confine
from verifier_lab.common.outputs import Outputs
from verifier_lab.common.parallel import in_parallel
from verifier_lab.errors import BadInput
from verifier_lab.homework import file_scores
from verifier_lab.homework.cases import graded_cases, graded_recipes
from verifier_lab.homework.file_scores import TIME_LIMIT_S, score_on
from verifier_lab.homework.gradebook import feedback, feedback_names, gradebook_csv
from verifier_lab.homework.hand_ins import Student
from verifier_lab.homework.marking import Exam, Marks, mark
from verifier_lab.homework.rubric import read_rubric
from verifier_lab.homework.students import read_class, read_student
from verifier_lab.labs import course_lab
from verifier_lab.labs.lab import DEFAULT_SEED
from verifier_lab.tissue.scoreboard.cases import draw_cases
from verifier_lab.tissue.verifiers import load_verifier

A_FILE = click.Path(dir_okay=False, path_type=Path)
folder_argument = click.argument("folder", type=click.Path(exists=True, path_type=Path))
rubric_option = click.option("--rubric", "rubric_file", type=A_FILE, help="Default: docs/rubric.toml.")


@click.command()
@folder_argument
@click.option("--seed", type=int, required=True, help="A secret number, from which new slides are drawn.")
@click.option("--gradebook", metavar="FILE.csv", type=A_FILE, help="A line for each student, with feedback beside it.")
@click.option("-o", "--output", metavar="FILE.csv", type=A_FILE, help="A line of figures for each verifier and check.")
@rubric_option
@click.option("--yes", is_flag=True, help="Run the students' Python without asking.")
@click.option("--no-python", is_flag=True, help="Grade without running the students' Python.")
@unconfined_option
@force_option
@click.option(
    "--time-limit",
    type=click.IntRange(1),
    default=int(TIME_LIMIT_S),
    show_default=True,
    help="Seconds for each file of checks.",
)
def grade(
    folder: Path,
    seed: int,
    gradebook: Path | None,
    output: Path | None,
    rubric_file: Path | None,
    yes: bool,
    no_python: bool,
    force: bool,
    time_limit: int,
) -> int:
    """Grade the homework in FOLDER, which may be a course site's export or its zip."""
    rubric, tables = read_rubric(rubric_file), [path for path in (gradebook, output) if path]
    if not tables or len({path.resolve() for path in tables}) < len(tables):
        raise BadInput("Name the file to write: --gradebook FILE.csv, -o FILE.csv, or a different one for each.")
    for path in tables:
        if path.exists() and path.resolve().is_relative_to(folder.resolve()) and path.suffix.lower() != ".csv":
            raise BadInput(f"{path} is a hand-in: write the grades to another file.")
    feedback_folder = (gradebook or tables[0]).with_name(f"{(gradebook or tables[0]).stem}-feedback")
    with _scratch() as scratch:
        students, strays = read_class(folder, scratch, ignore=[*tables, feedback_folder])
        file_scores.require_work(folder, students)
        # Next year's export may have the same name, so it is the students who tell one class from another.
        roster = [(student.name, student.id) for student in students]
        outputs = Outputs(f"grade {folder.resolve()} {seed} {roster}", force)
        outputs.check(*tables)
        feedback_files = [feedback_folder / name for name in feedback_names(students)]
        if gradebook:
            outputs.check(*feedback_files)
        for sentence in (*strays, *(each for student in students for each in student.unused if not gradebook)):
            note(f"Not used: {sentence}")
        run_python = not no_python
        if run_python and not _may_run(students, yes=yes):
            note("Nothing was run or written. To grade all but the Python, add --no-python.")
            return 1
        draw_ahead(graded_recipes(seed, rubric.slides_per_kind))
        files = {}
        if output:
            table = _score_files(students, seed, rubric.slides_per_kind, time_limit, run_python=run_python)
            files[output] = codecs.BOM_UTF8 + table.encode()  # without the mark, Excel garbles accents
        if gradebook:
            cases = graded_cases(seed, rubric.slides_per_kind)
            exam = Exam(rubric, cases, score_on(cases, load_verifier("v2")), seed, run_python, time_limit)
            marked = _mark_all(exam, students)
            files[gradebook] = codecs.BOM_UTF8 + gradebook_csv(marked, rubric).encode()
            for marks, path in zip(marked, feedback_files, strict=True):
                files[path] = feedback(marks, rubric).encode(errors="replace")
    outputs.write_all(files)
    if gradebook:
        click.echo(
            shown(f"Students graded: {len(students)}. Wrote {gradebook}, and their feedback in {feedback_folder}.")
        )
        click.echo("The points leave out what a person has to read: see the columns to_read and flags.")
    return 0


def _may_run(students: list[Student], *, yes: bool) -> bool:
    programs = [each.file for student in students for each in student.files if each.path.suffix.lower() == ".py"]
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
    for marks in in_parallel(partial(mark, exam), students):
        marked.append(marks)
        said = " ".join([f"{sum(marks.points.values()):g} points.", *marks.problems, *marks.flags])
        note(f"[{len(marked)}/{len(students)}] {marks.student.name}: {said[:400]}")
    return marked


def _score_files(students: list[Student], seed: int, per_kind: int, time_limit: int, *, run_python: bool) -> str:
    hand_ins, grades = [each for student in students for each in file_scores.scorable(student)], []
    for problem in (f"{student.name}: {each}" for student in students for each in student.problems):
        note(problem)
    one = partial(file_scores.grade_one, seed=seed, run_python=run_python, time_limit_s=time_limit, per_kind=per_kind)
    for hand_in, result in zip(hand_ins, in_parallel(one, hand_ins), strict=True):
        grades.append((hand_in, result))
        said = [file_scores.problem_of(result) or "scored."]
        if hand_in.type == "verifier" and not isinstance(result, str):
            versions = course_lab().versions
            said += versions.warnings(versions.read(hand_in.path).definition)
        note(f"[{len(grades)}/{len(hand_ins)}] {hand_in.file or hand_in.student}: {' '.join(said)}")
    scored = sum(not isinstance(result, str) for _, result in grades)
    click.echo(f"Scored {scored} of {len(grades)} hand-ins with scripted agents. Students: {len(students)}.")
    return file_scores.grades_csv(grades, seed, per_kind)


@click.command()
@folder_argument
@rubric_option
def homework(folder: Path, rubric_file: Path | None) -> int:
    """Check your own hand-in, a FOLDER or a zip, on the scoreboard's slides. This runs its Python."""
    rubric, cases = read_rubric(rubric_file), draw_cases(DEFAULT_SEED)
    with _scratch() as scratch:
        file_scores.require_work(folder, [student := read_student(folder, scratch)])
        draw_for_checks([each.path for each in student.all_of("check")], DEFAULT_SEED)
        marks = mark(Exam(rubric, cases, score_on(cases, load_verifier("v2")), None, True, TIME_LIMIT_S), student)
    click.echo("\n".join(map(shown, feedback(marks, rubric).splitlines())))
    click.echo("You are graded on other slides, so your figures will differ a little.")
    return int(bool(marks.problems))


@contextmanager
def _scratch() -> Iterator[Path]:
    with TemporaryDirectory(prefix="verifier-lab-grade-", ignore_cleanup_errors=True) as name:
        yield Path(name)
