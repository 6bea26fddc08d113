"""What the commands that start a run have in common."""

from collections.abc import Callable

import click

from verifier_lab.agents.claude_code import ClaudeCode, find_claude, silence_limit
from verifier_lab.agents.recording import Recording
from verifier_lab.agents.runs import Run
from verifier_lab.agents.scenario import Scenario
from verifier_lab.agents.summary import Summary
from verifier_lab.errors import BadInput
from verifier_lab.trace import printable

MARKS = {"passed": "pass", "failed": "FAIL", "not applicable": "n/a "}

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def live_options(command: Callable[..., int]) -> Callable[..., int]:
    live = click.option("--live", is_flag=True, help="Use Claude Code with your own login. This costs money.")
    model = click.option("--model", metavar="M", help="The model for --live.")
    return live(model(json_option(command)))


def chosen_claude(*, live: bool, model: str | None) -> ClaudeCode | None:
    if model and not live:
        raise BadInput("--model needs --live: a scripted run uses no model.")
    if not live:
        return None
    silence_limit()  # a bad value is refused now, not in mid-run
    return ClaudeCode(find_claude(), model)


def carry_out(scenario: Scenario, *, live: bool, model: str | None) -> tuple[Recording, str | None]:
    """Run a scenario to its end. Returns the run and where it was saved; what went wrong goes to stderr."""
    run = Run(scenario, chosen_claude(live=live, model=model))
    recording = run.finish()
    for trouble in filter(None, (recording.fault, run.save_error)):
        click.echo(f"Error: {shown(trouble)}", err=True)
    return recording, str(run.path) if run.path else None


def print_summary(recording: Recording, summary: Summary, path: str | None) -> None:
    lines = [recording.source_label, summary.title, ""]
    for lane in recording.trace.lanes:
        lines.append(f"{lane.agent}: {', '.join(call.short_name for call in lane.tool_calls) or 'no tool calls'}")
        lines += [f"  > {line}" for line in (lane.answer or "").splitlines()]
    for card in filter(None, (summary.verdict, summary.truth)):
        lines += ["", f"{card.title}: {card.headline}. {' '.join(card.lines)}"]
        lines += [f"  {MARKS[row.state]}  {row.name}: {row.detail}" for row in card.rows]
        lines += [f"  {s.title:<8} {''.join('#' if ok else '.' for ok in s.cells.values())}" for s in card.strips]
    lines += ["", *summary.remarks, *([f"Saved to {path}"] if path else [])]
    click.echo("\n".join(map(shown, lines)))


def shown(text: object) -> str:
    return printable(str(text))
