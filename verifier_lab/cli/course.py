"""`init`, `mcp` and `rebuild-data`: the course folder and its server."""

import sys
from pathlib import Path

import click

from verifier_lab.agents.toolbox import server_builder
from verifier_lab.course import PACKAGED_COURSE, course_folder, writable_course, write_course


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
def init(folder: Path) -> int:
    """Write a course folder to DIR, ready for verifier-lab and plain claude. Files already there are kept."""
    written, kept = write_course(folder)
    click.echo(f"Wrote {written} files to {folder}" + (f" and kept {kept} that were there." if kept else "."))
    click.echo("Start `verifier-lab` or `claude` in that folder.")
    return 0


@click.command()
@click.option(
    "--root", type=click.Path(exists=True, file_okay=False, path_type=Path), help="Default: the course folder."
)
def mcp(root: Path | None) -> int:
    """Serve the tissue-analyzer tools on stdio. They read and write only under the root."""
    course = course_folder()
    default = Path.cwd() if course == PACKAGED_COURSE else course
    server_builder(course / "server.py")((root or default).resolve()).run()
    return 0


@click.command("rebuild-data")
def rebuild_data() -> int:
    """Remake data/: the slides, the classifier, its model card and the scoreboard's measurements."""
    # Imported here, because `mcp` must start quickly.
    from verifier_lab.scoring import cases
    from verifier_lab.tissue import build_data

    for label, rebuild in (("Slides and classifier", build_data.rebuild), ("Scoreboard cases", cases.rebuild)):
        with click.progressbar(length=100, label=label, file=sys.stderr) as bar:
            rebuild(writable_course() / "data", lambda done, total: bar.update(100 * done // total - bar.pos))
    return 0
