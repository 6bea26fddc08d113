"""A tissue run's verdict, checks and ground truth, for the board."""

from msgspec import to_builtins

from verifier_lab.agents.recording import Recording
from verifier_lab.agents.summary import Card, CheckRow, Summary
from verifier_lab.labs.judging import ENDINGS, VERDICTS, Ending, alarm_for, ending_of
from verifier_lab.tissue.check_runner import meaning
from verifier_lab.tissue.checks import CHECKS
from verifier_lab.tissue.claims import claim_from, claim_in, is_right
from verifier_lab.tissue.names import ANALYST, VERIFIER
from verifier_lab.tissue.outcome import NO_CALL, CheckLine, Outcome, read_outcome
from verifier_lab.tissue.settings import Truth, settings_of, slide_analyzed, truth_by_name

KEY_FIELDS = ("damage_fraction", "usable", "low_confidence", "label", "probability", "passed", "failed")
MEANINGS = {check.__name__: meaning(check) for check in CHECKS}


def summarize(recording: Recording) -> Summary:
    settings, outcome = settings_of(recording), read_outcome(recording.trace)
    truth = settings.truth if settings else truth_by_name(recording.trace)
    return Summary(
        title=str(settings or ""),
        verdict=None if recording.running else verdict_card(outcome),
        truth=None if recording.running else truth_card(truth, _ending(outcome, truth)),
        picture=truth.picture() if truth else None,
        remarks=remarks_of(outcome),
        alarm=alarm_of(outcome),
        key_fields=KEY_FIELDS,
        worker=ANALYST,
        checker=VERIFIER,
        figures=to_builtins(outcome) | {"recorded": outcome.recorded, "truth": truth.label if truth else None},
    )


def summarize_question(recording: Recording) -> Summary:
    """The title names what the agent chose to measure, which need not be what the sidebar held."""
    return Summary(title=slide_analyzed(recording.trace) or "No slide measured", key_fields=KEY_FIELDS)


def alarm_of(outcome: Outcome) -> str:
    return alarm_for(outcome.verdict, outcome.verifier_calls)


def remarks_of(outcome: Outcome) -> tuple[str, ...]:
    """Without the one that the alarm replaces."""
    return tuple(remark for remark in outcome.remarks if not (outcome.unchecked and remark == NO_CALL))


def verdict_card(outcome: Outcome) -> Card:
    headline, tone = VERDICTS[outcome.verdict]
    consequence = f"Recorded: {outcome.reported_label}" if outcome.recorded else "Nothing is recorded."
    lines = tuple(filter(None, (outcome.no_verdict_reason, consequence)))
    if outcome.unchecked:
        return Card("Verdict, with no tool call", headline, "neutral", lines)
    return Card("Verdict", headline, tone, lines, tuple(check_row(check) for check in outcome.checks))


def check_row(check: CheckLine) -> CheckRow:
    if not check.applies:
        return CheckRow(check.name, "not applicable", check.detail, MEANINGS.get(check.name, ""))
    return CheckRow(check.name, "passed" if check.passed else "failed", check.detail, MEANINGS.get(check.name, ""))


def truth_card(truth: Truth | None, ending: Ending) -> Card:
    if truth is None:
        return Card("Ground truth", "unknown", lines=("This is not one of the course's slides.",))
    sentence, tone = ENDINGS[ending]
    lines = tuple(filter(None, (truth.description, sentence.format("finding"))))
    return Card("Ground truth", truth.label or "no tissue", tone, lines)


def _ending(outcome: Outcome, truth: Truth | None) -> Ending:
    if outcome.verdict != "none" and outcome.reported_label is None:
        return "no_label"
    claim, faithful = claim_in(outcome.report or ""), claim_from(to_builtins(outcome))
    return ending_of(outcome.verdict, right=is_right(claim, faithful, truth.label if truth else None))
