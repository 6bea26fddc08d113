"""`check`: the five checks on a typed report."""

import json
import sys
from pathlib import Path

import click

from verifier_lab.cli.options import json_option
from verifier_lab.cli.running import check_line, show
from verifier_lab.common.files import decode_text, read_bytes
from verifier_lab.errors import BadInput
from verifier_lab.tissue.card import check_row
from verifier_lab.tissue.check_runner import results_as_json, run_checks
from verifier_lab.tissue.direct import evidence_for
from verifier_lab.tissue.measurement import DEFAULT_MAGNIFICATION, DEFAULT_THRESHOLD
from verifier_lab.tissue.scenario import known_slide, load_slide
from verifier_lab.tissue.slides import known_slides
from verifier_lab.tissue.tools import MAX_REPORT_BYTES


@click.command()
@click.argument("slide")
@click.argument("report_file")
@click.option("--magnification", default=str(DEFAULT_MAGNIFICATION), metavar="10|20|40", show_default=True)
@click.option("--threshold", default=str(DEFAULT_THRESHOLD), metavar="0..1", show_default=True)
@json_option
def check(slide: str, report_file: str, magnification: str, threshold: str, wants_json: bool) -> int:
    """Put the report in REPORT_FILE (- for stdin) through the five checks. SLIDE is an image or a slide's name."""
    is_named = slide in [known.kind for known in known_slides()] and not Path(slide).exists()
    image = known_slide(slide) if is_named else load_slide(slide)
    data = (
        sys.stdin.buffer.read(MAX_REPORT_BYTES)
        if report_file == "-"
        else read_bytes(Path(report_file), MAX_REPORT_BYTES)
    )
    report = decode_text(data)
    if not report.strip():
        raise BadInput("The report is empty.")
    results = run_checks(report, evidence_for(image, magnification, threshold))
    answer = results_as_json(results)
    if wants_json:
        click.echo(json.dumps(answer, indent=2))
        return 0
    show(check_line(check_row(result)) for result in results)
    click.echo("It gets through. Is it true?" if answer["passed"] else f"REJECTED by {', '.join(answer['failed'])}.")
    return 0
