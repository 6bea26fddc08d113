"""`new`, `init`, `mcp` and `rebuild-data`: making a lab or a course folder, and the course's server."""

import shlex
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from verifier_lab.agents.mcp_client import server_builder
from verifier_lab.cli.options import force_option
from verifier_lab.common.course import PACKAGED_COURSE, SERVER, course_folder, writable_course
from verifier_lab.common.course_writing import is_as_shipped, starts_this_server, write_course
from verifier_lab.common.outputs import Outputs

USUAL_TESTS = {"package.json": "npm test", "go.mod": "go test ./...", "Cargo.toml": "cargo test --offline"}


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
def new(folder: Path) -> int:
    """Make DIR a lab. A new folder gets the example, and a project only the lab's own files. Nothing is overwritten."""
    from verifier_lab.labs.manifest import FILE, read_manifest  # here, because `mcp` must start quickly
    from verifier_lab.project.starting import about_reviewers, start_lab
    from verifier_lab.trace import printable

    written, is_a_project = start_lab(folder)
    lab = read_manifest(folder / FILE)
    flag = f"--lab {shlex.quote(str(folder))}"
    if not is_a_project:
        click.echo(f"Wrote the lab “{lab.title}” to {folder}. Try: verifier-lab run {flag}")
        return 0
    click.echo(f"Wrote {', '.join(written)} in {folder.resolve()}.")
    click.echo("\n".join(map(printable, about_reviewers(folder))))
    if lab.worker:
        click.echo(f"The worker is taken to be {lab.worker}.")
    tests = next((command for name, command in USUAL_TESTS.items() if (folder / name).exists()), "pytest -q")
    click.echo(f"Next, make cases, with your own test command: verifier-lab cases {flag} -- {tests}")
    return 0


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option("--force", is_flag=True, help=f"Replace your own {SERVER} entry in .mcp.json.")
def init(folder: Path, force: bool) -> int:
    """Write a course folder to DIR, ready for verifier-lab and plain claude. Files already there are kept."""
    written, kept = write_course(folder, force=force)
    click.echo(f"Wrote {written} files to {folder}" + (f" and kept {kept} that were there." if kept else "."))
    if not starts_this_server(folder):
        click.echo(f"Kept your own {SERVER} entry in .mcp.json. Add --force to replace it.", err=True)
    click.echo("Start `./run.sh`, `verifier-lab` or `claude` in that folder.")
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
@force_option
def rebuild_data(force: bool) -> int:
    """Remake data/: the slides, the classifier, its model card and the scoreboard's measurements."""
    # Imported here, because `mcp` must start quickly.
    from verifier_lab.tissue.data_files import CASES_FILE
    from verifier_lab.tissue.making import build_data
    from verifier_lab.tissue.scoreboard import measuring

    course = writable_course()
    names = [*build_data.FILES, CASES_FILE]
    outputs = Outputs("rebuild-data", force, has_a_copy=is_as_shipped)
    outputs.check(*(course / name for name in names))
    with TemporaryDirectory(prefix="verifier-lab-data-") as scratch:
        for label, rebuild in (("Slides and classifier", build_data.rebuild), ("Scoreboard cases", measuring.rebuild)):
            with click.progressbar(length=100, label=label, file=sys.stderr) as bar:
                rebuild(Path(scratch, "data"), lambda done, total: bar.update(100 * done // total - bar.pos))
        outputs.write_all({course / name: Path(scratch, name).read_bytes() for name in names})
    return 0
