"""What the commands that start a run have in common."""

import sys
import textwrap
from collections.abc import Iterable
from itertools import pairwise, zip_longest
from typing import Any

import click
from msgspec import to_builtins

from verifier_lab.agents.player import Player
from verifier_lab.agents.recording import Recording
from verifier_lab.agents.runs import Run
from verifier_lab.agents.scenario import Scenario
from verifier_lab.agents.summary import OUTCOMES, CheckRow, Review, Summary
from verifier_lab.labs import Lab
from verifier_lab.labs.verifiers import Verifier
from verifier_lab.trace import Lane, ToolCall, printable

MAX_COLUMN_CHARS = 58
MARKS = {"passed": "pass", "failed": "FAIL", "not applicable": "n/a "}


def open_verifier(lab: Lab, choice: str | None) -> Verifier:
    verifier = lab.versions.load(choice)
    warn_of(lab, verifier)
    return verifier


def warn_of(lab: Lab, verifier: Verifier) -> None:
    for warning in lab.versions.warnings(verifier.definition):
        note(f"Warning, for {verifier.name}: {warning}")


def carry_out(scenario: Scenario, player: Player) -> tuple[Recording, str | None]:
    """Run a scenario to its end. Returns the run and where it was saved; what went wrong goes to stderr."""
    run = Run(scenario, player)
    recording = run.finish()
    for trouble in filter(None, (recording.fault, run.save_error)):
        click.echo(f"Error: {shown(trouble)}", err=True)
    return recording, str(run.path) if run.path else None


def how_it_was_made(recording: Recording, path: str | None) -> dict[str, Any]:
    """The JSON fields that every run has."""
    casting = recording.casting
    model = None if recording.trace.scripted else recording.trace.model
    return {
        "source": recording.opening.source if recording.opening else None,
        "made_by": recording.source_label,
        "model": casting.model if casting else model,
        "calls_required": bool(casting and casting.calls_required),
        "played_by_model": casting.played if casting else None,
        "settings": casting.settings if casting else None,
        "usage": to_builtins(recording.usage),
        "fault": to_builtins(recording.fault),
        "trace": path,
    }


def print_summary(recording: Recording, summary: Summary, path: str | None) -> None:
    show(run_lines(recording, summary))
    if path:
        show([f"Saved to {path}"])


def run_lines(recording: Recording, summary: Summary) -> list[str]:
    lines = [recording.source_label, summary.title, ""]
    for lane in recording.trace.lanes:
        lines.append(f"{lane.agent}: {', '.join(map(_call_in_brief, lane.tool_calls)) or 'no tool calls'}")
        lines += [f"  > {line}" for answer in _answers_of(lane) for line in answer.splitlines()]
    if summary.alarm:
        lines += ["", f"!!! {summary.alarm.upper()} !!!"]
    for card in filter(None, (summary.verdict, summary.truth)):
        lines += ["", OUTCOMES[card.tone].upper()] if card is summary.truth else [""]
        lines.append(f"{card.title}: {card.headline}. {' '.join(card.lines)}")
        lines += [f"  {check_line(row)}" for row in card.rows]
        lines += [f"  {s.title:<8} {''.join('#' if ok else '.' for ok in s.cells.values())}" for s in card.strips]
        lines += ["", *(line.rstrip("\r").expandtabs(4) for line in card.diff)] if card.diff else []
        lines += _review_lines(card.review) if card.review else []
    return [*lines, "", *summary.remarks]


def _answers_of(lane: Lane) -> list[str]:
    """Also one that a hook sent back, since that is where a verifier gave its reasons."""
    answers = []
    for said, following in pairwise(lane.messages):
        if said.speaker == "agent" and following.speaker == "hook":
            answers += [said.text, f"(Sent back: {following.text})"]
    return [*answers, lane.answer or ""]


def _review_lines(review: Review) -> list[str]:
    lines = ["", "The task:", *(f"  {line}" for line in review.task.splitlines())] if review.task else []
    if review.twins:
        rows = [(f"  The right twin of {review.file}", "  The wrong twin"), *review.twins]
        width = min(MAX_COLUMN_CHARS, max(len(right.expandtabs(4)) for right, _ in rows))
        lines.append("")
        for row in rows:
            halves = (textwrap.wrap(half, width, tabsize=4, subsequent_indent="    ") for half in row)
            lines += [f"{right:{width}} | {wrong}" for right, wrong in zip_longest(*halves, fillvalue="")]
    return [*lines, "", *filter(None, [review.shown, review.next_step])]


def check_line(row: CheckRow) -> str:
    return f"{MARKS[row.state]}  {row.name}: {row.detail}"


def _call_in_brief(call: ToolCall) -> str:
    """For a tool such as Bash, the name alone says little."""
    failed = " (failed)" if call.is_error else ""
    for name in ("command", "file_path", "pattern"):
        if call.name == call.short_name and name in call.arguments:
            return f"{call.name} `{textwrap.shorten(str(call.arguments[name]), 60)}`{failed}"
    return call.short_name + failed


def show(lines: Iterable[str]) -> None:
    click.echo("\n".join(map(shown, lines)))


def shown(text: object) -> str:
    return printable(str(text))


def note(text: str) -> None:
    """Say something on stderr, which keeps stdout for results."""
    click.echo("\n".join(map(shown, text.split("\n"))), err=True)


def ask(question: str) -> bool:
    """Ask on stderr, which keeps stdout for results. No answer is a no."""
    click.echo(f"{question} [y/N] ", nl=False, err=True)
    answer = sys.stdin.readline()
    if not sys.stdin.isatty():
        click.echo(err=True)
    return answer.strip().lower() in ("y", "yes")
