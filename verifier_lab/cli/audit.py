"""`audit`: did the checker see anything that the worker had not?"""

import gc
import json
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
import msgspec

from verifier_lab import audit as auditing
from verifier_lab.audit import HOW_CHOSEN, Audit
from verifier_lab.common.files import encodable
from verifier_lab.errors import BadInput
from verifier_lab.trace import ToolCall, Trace, printable, read_trace
from verifier_lab.trace.subagent_files import is_subagent_file

WIDTH = 110
CALLS_SHOWN = 30
PAIRS_SHOWN = 20  # beyond this, each pair gets one line


@click.command()
@click.argument("traces", nargs=-1, required=True, metavar="TRACE...")
@click.option("--worker", metavar="AGENT", help="An agent's name, `main`, or a lane's id.")
@click.option("--checker", metavar="AGENT", help="Likewise. Without names, pairs are proposed.")
@click.option("--all", "show_all", is_flag=True, help="Show every call of every pair.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def audit(traces: tuple[str, ...], worker: str | None, checker: str | None, show_all: bool, as_json: bool) -> int:
    """Say what each checker looked at that its worker had not. A TRACE is a file, a zip, a folder, or - for stdin."""
    gc.disable()  # a long run makes millions of objects and no cycles, and the process ends here
    files = [file for name in traces for file in _files_in(name)]
    found: list[tuple[str, Audit]] = []
    notes, skipped = [], []
    for file in files:
        try:
            trace = read_trace(sys.stdin.buffer if file == "-" else file)
            found += [(encodable(file), each) for each in auditing.audit(trace, worker, checker)]
            notes += [f"{encodable(file)}: {note}" for note in _notes(trace)]
        except BadInput as error:
            if len(files) == 1:
                raise
            skipped.append({"trace": encodable(file), "reason": encodable(str(error))})
    if len(skipped) == len(files):
        raise BadInput(f"None of the {len(files)} files could be audited. {skipped[0]['reason']}")
    chosen_by = "The agents were named." if worker and checker else HOW_CHOSEN
    totals = auditing.totals(each for _, each in found)
    if as_json:
        about = {"totals": totals, "chosen_by": chosen_by, "notes": notes, "skipped": skipped}
        click.echo(msgspec.json.encode({"pairs": [_as_json(*each) for each in found], **about}))
        return 0
    in_full = show_all or len(found) <= PAIRS_SHOWN
    lines = [line for file, each in found for line in _as_lines(file, each, in_full=in_full, fold=not show_all)]
    lines += _totals(totals) if found[1:] else []
    lines += [] if found else ["No checker was found. Name the agents with --worker and --checker."]
    lines += ["", *notes, *(f"Skipped {each['trace']}: {each['reason']}" for each in skipped)]
    lines += textwrap.wrap(f"{chosen_by} An audit says what was looked at, never that the check was good.", WIDTH)
    click.echo("\n".join(map(printable, lines)).strip())
    return 0


def _files_in(name: str) -> list[str]:
    if not Path(name).is_dir():
        return [name]
    if not (files := [str(path) for path in sorted(Path(name).rglob("*.jsonl")) if not is_subagent_file(path.name)]):
        raise BadInput(f"{name} holds no .jsonl file.")
    return files


def _notes(trace: Trace) -> Iterator[str]:
    yield from trace.notes()
    if unread := len(trace.problems) + trace.unlisted_problems:
        yield f"Lines that could not be read, and may have held calls: {unread:,}."


def _as_json(file: str, each: Audit) -> dict[str, Any]:
    calls = [
        {
            "id": c.call.id,
            "name": c.call.name,
            "kind": c.kind,
            "reason": c.reason,
            "worker_call": c.worker_call and c.worker_call.id,
        }
        for c in each.calls
    ]
    return {
        "trace": file,
        "worker": each.worker.id,
        "checker": each.checker.id,
        "worker_agent": each.worker.agent,
        "checker_agent": each.checker.agent,
        "finding": each.finding,
        "counts": each.counts,
        "verdict": each.verdict,
        "handed": each.handed,
        "unopened": each.unopened,
        "caveat": each.caveat,
        "calls": calls,
    }


def _as_lines(file: str, each: Audit, *, in_full: bool, fold: bool) -> Iterator[str]:
    counts = ", ".join(f"{count} {kind}" for kind, count in each.counts.items() if count)
    heading = f"{file}: {each.checker.title} checked {each.worker.title}: {each.finding}" + f" ({counts})" * bool(
        counts
    )
    if not in_full:
        yield " ".join(heading.split())
        return
    yield from ("", " ".join(heading.split()))
    yield from [f"  {each.caveat}"] if each.caveat else []
    yield f"  It was handed {each.handed}. Its verdict: {each.verdict or 'not read'}."
    if each.unopened:
        yield f"  Changed by the worker and never opened: {', '.join(each.unopened)}"
    shown = each.calls[:CALLS_SHOWN] if fold else each.calls
    for audited in shown:
        yield f"  {audited.kind or '-':<12} {_call(audited.call)}"
        yield f"{'':15}{' '.join(audited.reason.split())}"
        yield from [f"{'':15}worker: {_call(audited.worker_call)}"] if audited.worker_call else []
    if len(shown) < len(each.calls):
        yield f"  and {len(each.calls) - len(shown):,} more calls. --all shows them."


def _call(call: ToolCall) -> str:
    text = f"{call.short_name} {json.dumps(call.arguments, ensure_ascii=False)}"
    return text if len(text) <= 2 * WIDTH else text[: 2 * WIDTH] + "..."


def _totals(totals: list[dict[str, Any]]) -> Iterator[str]:
    yield from ("", "By checker")
    for each in totals:
        findings, verdicts = (
            ", ".join(f"{n} {name}" for name, n in each[key].items()) for key in ("findings", "verdicts")
        )
        yield f"  {each['checker_agent']}: {findings}. Verdicts: {verdicts}."
