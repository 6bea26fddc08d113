"""`export`: one HTML file to take home."""

import gc
import json
import os
from contextlib import suppress
from functools import partial
from pathlib import Path

import click

from verifier_lab.cli.options import force_option, json_option
from verifier_lab.common.files import size_in_words
from verifier_lab.common.outputs import Outputs
from verifier_lab.errors import BadInput
from verifier_lab.labs.replaying import lab_of, replay
from verifier_lab.project.opening import load_lab, remember
from verifier_lab.trace import printable
from verifier_lab.views.exporting import export_comparison, export_lesson, export_run


@click.command()
@click.argument("traces", metavar="[TRACE [TRACE]]", nargs=-1, type=click.Path(path_type=Path))
@click.option("--lesson", is_flag=True, help="Export the whole lesson.")
@click.option("--workbench", is_flag=True, help="Export the levels, with Python for the browser.")
@click.option("--lab", "lab_folder", metavar="DIR", help="The lab whose lesson it is, or whose code made the runs.")
@click.option("-o", "--output", required=True, metavar="FILE.html", type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "--with-text", is_flag=True, help="Keep your prompts, commands, results and answers, and so perhaps secrets."
)
@click.option("--remove", "also", multiple=True, metavar="TEXT", help="Also take this text out. It can be repeated.")
@click.option("--show-removed", is_flag=True, help="List what was taken out.")
@json_option
@force_option
def export(
    traces: tuple[Path, ...],
    lesson: bool,
    workbench: bool,
    lab_folder: str | None,
    output: Path,
    with_text: bool,
    also: tuple[str, ...],
    show_removed: bool,
    wants_json: bool,
    force: bool,
) -> int:
    """Write a run, a comparison of two, or the lesson as one HTML file that needs no network.

    A run of your own is written as an outline, without its text.
    """
    if len(traces) not in ((0,) if lesson or workbench else (1, 2)):
        raise BadInput("Give one trace to export, two to compare, or --lesson or --workbench with no trace.")
    if workbench:
        return _export_workbench(output, force=force, wants_json=wants_json)
    if output.resolve() in [trace.resolve() for trace in traces]:
        raise BadInput(f"{output} is the trace itself: name another file after -o.")
    lab = load_lab(lab_folder) if lab_folder else None
    if lab:
        remember(lab)  # so that its runs get its card
    outputs = Outputs("export", force)  # an untouched page holds nothing that its trace does not
    outputs.check(output)
    gc.disable()  # a long run makes millions of objects and no cycles, and the process ends here
    recordings = [replay(trace) for trace in traces]
    for recording in recordings:
        if recording.opening and not lab_of(recording):
            made_by = printable(recording.opening.scenario)
            click.echo(f"This run has no card: no lab here is named {made_by}. Name its folder with --lab.", err=True)
    with outputs.open(output) as file:
        if lesson:
            removed = export_lesson(file, also, lab, with_text=with_text)
        elif len(recordings) == 1:
            removed = export_run(file, recordings[0], also, with_text=with_text)
        else:
            removed = export_comparison(file, recordings[0], recordings[1], also, with_text=with_text)
        size = file.tell()
    fields = {"file": str(output), "bytes": size, "removed": str(removed)}
    if show_removed:
        fields["found"] = [{"what": what, "text": text, "count": count} for what, text, count in removed.found]
    say = partial(click.echo, err=_is_standard_output(output))  # the page itself may have gone to standard output
    say(json.dumps(fields) if wants_json else f"Wrote {output} ({size_in_words(size)}). {removed}")
    if show_removed and not wants_json:
        for what, text, count in removed.found:
            say(f"  {what:<18} {count:>5}x  {printable(text)}")
    return 0


def _export_workbench(output: Path, *, force: bool, wants_json: bool) -> int:
    from verifier_lab.course.workbench import levels, page, preparing  # here, so that a run is exported sooner

    outputs = Outputs("export", force)
    outputs.check(output)
    levels.read_levels()  # a mistake in them should not wait for the slides
    preparing.prepare()
    content = page.build_page()
    outputs.write(output, content)
    said = f"Wrote {output} ({size_in_words(len(content))})."
    click.echo(json.dumps({"file": str(output), "bytes": len(content)}) if wants_json else said)
    return 0


def _is_standard_output(output: Path) -> bool:
    with suppress(OSError):
        return os.path.samestat(output.stat(), os.fstat(1))
    return False
