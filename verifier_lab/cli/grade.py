"""`grade`: a folder of hand-ins into one CSV."""

import codecs
from pathlib import Path

import click

from verifier_lab.cli.running import ask, shown
from verifier_lab.common.files import replacing
from verifier_lab.errors import BadInput
from verifier_lab.tissue.scoreboard.grading import TIME_LIMIT_S, find_hand_ins, grade_one, grades_csv, problem_of


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--seed", type=int, required=True, help="One that the students have not seen.")
@click.option("-o", "--output", required=True, metavar="FILE.csv", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--yes", is_flag=True, help="Run the students' Python without asking.")
@click.option(
    "--time-limit", type=click.IntRange(1), default=int(TIME_LIMIT_S), show_default=True, help="Seconds for each check."
)
def grade(folder: Path, seed: int, output: Path, yes: bool, time_limit: int) -> int:
    """Score the verifiers (*.md) and checks (*.py) in FOLDER, or in one subfolder for each student."""
    hand_ins = find_hand_ins(folder)
    if output.resolve() in [hand_in.path.resolve() for hand_in in hand_ins]:
        raise BadInput(f"{output} is a hand-in: write the grades to another file.")
    programs = [hand_in.file for hand_in in hand_ins if hand_in.type == "check"]
    if programs and not yes:
        click.echo("\n".join(f"  {shown(file)}" for file in programs), err=True)
        yes = ask("These files are students' Python. They would run as you, with access to your files. Run them?")
    grades = []
    with replacing(output) as file:  # opened first, so that a bad path is found before the work and not after
        for number, hand_in in enumerate(hand_ins, start=1):
            result = grade_one(hand_in, seed, run_python=yes, time_limit_s=time_limit)
            grades.append((hand_in, result))
            progress = f"[{number}/{len(hand_ins)}] {hand_in.file or hand_in.student}: {problem_of(result) or 'scored'}"
            click.echo(shown(progress), err=True)
        file.write(codecs.BOM_UTF8 + grades_csv(grades, seed).encode())  # without the mark, Excel garbles accents
    scored = sum(not isinstance(result, str) for _, result in grades)
    click.echo(shown(f"Scored {scored} of {len(grades)} hand-ins with scripted agents, and wrote {output}."))
    return 0
