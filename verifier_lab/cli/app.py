"""`app` and `end-class`: the Streamlit app, and the end of the class that it served."""

import codecs
from contextlib import closing
from pathlib import Path

import click

from verifier_lab.cli.options import force_option, unconfined_option
from verifier_lab.common.course import course_folder, home_folder, how_to_restore, missing_parts
from verifier_lab.common.outputs import Outputs
from verifier_lab.errors import BadInput, LabError
from verifier_lab.trace import printable


@click.command()
@click.option("--port", type=click.IntRange(1, 65535), metavar="N", help="Default: 8501, or the next that is free.")
@click.option("--classroom", is_flag=True, help="Serve a class on the local network, with live votes.")
@click.option("--address", metavar="IP", help="With --classroom, the one address for students.")
@click.option("--no-browser", is_flag=True, help="Do not open a browser.")
@click.option("--lab", "lab_folder", metavar="DIR", help="Open on this lab, not on the lesson.")
@unconfined_option
def app(lab_folder: str | None, port: int | None, classroom: bool, address: str | None, no_browser: bool) -> int:
    """Open the app. This is the default command."""
    if address and not classroom:
        raise BadInput("--address needs --classroom: with live runs on, the app listens on this machine alone.")
    if missing := missing_parts():
        broken = f"The course in {course_folder()} is broken: it has no {', '.join(missing)}. {how_to_restore()}"
        if "app.py" in missing:
            raise LabError(broken)
        click.echo(printable(broken), err=True)  # a class can go on with the pages that work
    from verifier_lab.ui.hosting import serve  # here, so that --help does not load Streamlit

    serve(port, classroom=classroom, address=address, open_browser=not no_browser, lab=lab_folder)
    return 0


@click.command("end-class")
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="First save the votes as CSV.")
@click.option("--yes", is_flag=True, help="Do not ask.")
@force_option
def end_class(output: Path | None, yes: bool, force: bool) -> int:
    """Remove the class's votes, its visitors' work and your link. The next --classroom begins a new class."""
    from verifier_lab.cli.running import ask, note
    from verifier_lab.course.classroom.room import FOLDER, Classroom  # here, so that the app starts sooner

    folder = home_folder() / FOLDER
    if not folder.is_dir():
        raise BadInput(f"There is no class in {home_folder()}.")
    if output and output.resolve().is_relative_to(folder.resolve()):
        raise BadInput(f"{output} would be removed with the class: name a file outside {folder}.")
    outputs = Outputs("end-class", force, can_be_made_again=False)
    if output:
        outputs.check(output)
    with closing(Classroom(folder)) as room:
        note(f"This removes {folder} for good. {room.contents()}")
        if not (yes or ask("End the class?")):
            note("Nothing was removed or written.")
            return 1
        if output:
            with outputs.open(output) as file:
                room.polls.close()  # an open vote has no tally
                file.write(codecs.BOM_UTF8 + room.polls.as_csv().encode())
        room.end()
    click.echo("The class is ended.")
    return 0
