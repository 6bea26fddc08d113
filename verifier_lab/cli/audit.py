"""`audit`: which reviews deserve a look, and what to change."""

import gc
import json
import shlex
import shutil
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path

import click
import msgspec

from verifier_lab import audit as auditing
from verifier_lab.audit import HOW_CHOSEN, Audit, AuditedCall, headline, urgency
from verifier_lab.audit.auditing import UNKNOWN_WORK, tally
from verifier_lab.audit.copies import AuditInFile, without_copies
from verifier_lab.cli.audit_json import Subagent, TraceFile, as_json
from verifier_lab.cli.options import json_option
from verifier_lab.common.files import encodable
from verifier_lab.common.terminal import printable_json
from verifier_lab.errors import BadInput
from verifier_lab.trace import SPAWN_TOOLS, ToolCall, Trace, printable, read_trace
from verifier_lab.trace.subagent_files import is_subagent_file

SMALLEST_SCREEN = (80, 24)
CALLS_SHOWN = 2  # of each concern
CALL_CHARS = 220
OTHERS_SHOWN = 3  # beneath the reviews
MAIN_ARGUMENTS = ("command", "file_path", "pattern", "url")
LIMIT = "An audit says what was looked at, never that the review was good."


@click.command()
@click.argument("traces", nargs=-1, required=True, metavar="TRACE...")
@click.option("--worker", metavar="AGENT", help="An agent's name, `main`, or a lane's id.")
@click.option(
    "--checker", metavar="AGENT", help="The verifier, likewise. Without it, each subagent whose name says so."
)
@click.option("--all", "show_all", is_flag=True, help="Show every review, with every call.")
@json_option
def audit(traces: tuple[str, ...], worker: str | None, checker: str | None, show_all: bool, wants_json: bool) -> int:
    """List the reviews that deserve a look, and what to change. A TRACE is a file, a zip, a folder, or - for stdin."""
    gc.disable()  # a long run makes millions of objects and no cycles, and the process ends here
    files: dict[str, TraceFile] = {}
    reviews: list[AuditInFile] = []
    found = {path: short_name for name in traces for path, short_name in _files_in(name)}
    for path, short_name in found.items():
        try:
            trace = read_trace(sys.stdin.buffer if path == "-" else path)
            audits = auditing.audit(trace, worker, checker)
            reviews += _in_file(audits, trace, encodable(path))
            files[encodable(path)] = TraceFile.of(trace, audits, encodable(short_name))
        except BadInput as error:
            if len(found) == 1:
                raise
            files[encodable(path)] = TraceFile(encodable(short_name), why_skipped=encodable(str(error)))
    skipped = {path: file.why_skipped for path, file in files.items() if file.why_skipped}
    if len(skipped) == len(files):
        raise BadInput(f"None of the {len(files)} files could be audited. {next(iter(skipped.values()))}")
    if len(files) > 1:
        reviews = without_copies(reviews)
    chosen_by = "The agents were named." if worker and checker else HOW_CHOSEN
    if wants_json:
        click.echo(printable_json(msgspec.json.encode(as_json(reviews, files, chosen_by))))
        return 0
    notes = [f"{path}: {note}" for path, file in files.items() for note in file.notes]
    reviews.sort(key=lambda review: urgency(review.audit))
    lines = [headline([review.audit for review in reviews])]
    # A session that was saved twice holds the same subagent in two files.
    others = list({(other.id, other.title): other for file in files.values() for other in file.others}.values())
    if show_all:
        lines += _everything(reviews)
        lines += ["", *_others(others, len(others), CALL_CHARS)] if others else []
        lines += ["", *notes, *(f"Skipped {path}: {why}" for path, why in skipped.items()), chosen_by, LIMIT]
    elif len(files) == 1:
        [file] = files.values()
        lines += _one_screen(reviews, others, [*file.notes, LIMIT], many_files=False)
    else:
        copies = sum(len(review.also_in) for review in reviews)
        counts = (
            f"Files: {len(files):,}. Skipped: {len(skipped):,}. Warnings: {len(notes):,}. Copies left out: {copies:,}."
        )
        lines += _one_screen(reviews, others, [counts, LIMIT], many_files=True)
    click.echo("\n".join(map(printable, lines)))
    return 0


def _files_in(name: str) -> list[tuple[str, str]]:
    """Each file's path, and the part of it that lies below what the user named."""
    if not Path(name).is_dir():
        return [(name, Path(name).name)]
    files = [path for path in sorted(Path(name).rglob("*.jsonl")) if not is_subagent_file(path.name)]
    if not files:
        raise BadInput(f"{name} holds no .jsonl file.")
    return [(str(path), path.relative_to(name).as_posix()) for path in files]


def _in_file(audits: list[Audit], trace: Trace, file: str) -> list[AuditInFile]:
    started = {call.id: call.time for lane in trace.lanes for call in lane.tool_calls if call.name in SPAWN_TOOLS}
    return [AuditInFile(file, each, started.get(each.checker.id or "")) for each in audits]


def _one_screen(reviews: list[AuditInFile], others: list[Subagent], notes: list[str], *, many_files: bool) -> list[str]:
    """As many reviews as the terminal has room for. The first is always shown."""
    width, height = map(max, shutil.get_terminal_size(), SMALLEST_SCREEN)
    footer = [line for text in notes for line in _wrapped(text, width)]
    if others:
        footer = [*_others(others, OTHERS_SHOWN if reviews else height // 2, width), "", *footer]
    room = height - len(footer) - 5  # for the headline, two gaps, the count of the rest and the prompt
    lines: list[str] = []
    for shown, review in enumerate(reviews):
        block = ["", *_in_brief(review, width, with_file=many_files)]
        if lines and len(lines) + len(block) > room:
            rest = reviews[shown:]
            concerning = sum(bool(each.audit.concerns) for each in rest)
            return [
                *lines,
                "",
                f"And {len(rest):,} more, {concerning:,} with a concern. --all shows them.",
                "",
                *footer,
            ]
        lines += block
    return [*lines, "", *footer]


def _others(others: list[Subagent], at_most: int, width: int) -> Iterator[str]:
    yield "Other subagents. If one of them checked some work, add its flag to the command:"
    for other in others[:at_most]:
        yield _clipped(f"  --checker {shlex.quote(other.choice)}   {other.title}", width)
    if len(others) > at_most:
        yield f"  And {len(others) - at_most:,} more. --all lists them."


def _in_brief(review: AuditInFile, width: int, *, with_file: bool) -> Iterator[str]:
    each = review.audit
    yield from _wrapped(_heading(each), width)
    if with_file:
        yield _flat(f"In {review.file}", "  ")
    yield from _wrapped(each.quote, width, "  ")
    for concern in each.concerns:
        yield from _wrapped(concern.sentence, width, "  ")
        yield from (_clipped(f"    {_briefly(call)}", width) for call in each.telling_calls[:CALLS_SHOWN])
        yield from _wrapped(f"Next: {concern.next_step}", width, "  ")


def _heading(each: Audit) -> str:
    work = each.worker.title if each.worker else UNKNOWN_WORK
    return f"[{each.label}] {each.checker.title}, checking {work}"


def _everything(reviews: list[AuditInFile]) -> Iterator[str]:
    for review in reviews:
        each = review.audit
        yield from ("", _flat(_heading(each)), f"  In {', '.join([review.file, *review.also_in])}")
        facts = [each.quote, each.caveat, *(f"{one.sentence} Next: {one.next_step}" for one in each.concerns)]
        yield from (_flat(fact, "  ") for fact in facts if fact)
        if each.unopened:
            yield _flat(
                f"Files that the worker changed, and the verifier did not open: {', '.join(each.unopened)}", "  "
            )
        if each.worker:
            yield f"  It was handed {each.handed}."
        for judged in each.calls:
            yield from _judged(judged)
    if len(reviews) > 1:
        yield from ("", "By verifier")
        for row in auditing.totals(review.audit for review in reviews):
            concerns, findings, verdicts = (tally(row[key]) for key in ("concerns", "findings", "verdicts"))
            yield _flat(f"{row['checker_agent']}: {findings}. Concerns: {concerns}. Verdicts: {verdicts}.", "  ")


def _judged(judged: AuditedCall) -> Iterator[str]:
    yield f"  {judged.kind or '-':<12} {_in_full(judged.call)}"
    yield _flat(judged.reason, " " * 15)
    if judged.worker_call:
        yield f"{'':15}worker: {_in_full(judged.worker_call)}"


def _in_full(call: ToolCall) -> str:
    return _clipped(f"{call.short_name} {json.dumps(call.arguments, ensure_ascii=False)}", CALL_CHARS)


def _briefly(call: ToolCall) -> str:
    name = next((name for name in MAIN_ARGUMENTS if name in call.arguments), None)
    if name is None:
        return _in_full(call)
    value = str(call.arguments[name])
    if name == "file_path" and value.count("/") > 3:  # the end of a path says most
        value = ".../" + "/".join(value.split("/")[-3:])
    return f"{call.short_name} {value}"


def _flat(text: str, indent: str = "") -> str:
    """On one line, so that a trace's text cannot pass for a line of the audit."""
    return indent + " ".join(printable(text).split())


def _clipped(text: str, width: int) -> str:
    line = printable(text).replace("\n", " ").replace("\t", " ")
    return line if len(line) <= width else line[: width - 3] + "..."


def _wrapped(text: str, width: int, indent: str = "") -> list[str]:
    return textwrap.wrap(
        _flat(text), width, initial_indent=indent, subsequent_indent="  ", max_lines=4, break_on_hyphens=False
    )
