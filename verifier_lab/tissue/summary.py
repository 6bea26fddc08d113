"""A tissue run's verdict, checks and ground truth, for the board."""

from msgspec import to_builtins

from verifier_lab.agents.recording import Recording
from verifier_lab.agents.summary import Card, Row, Summary, Tone
from verifier_lab.tissue.checks import CHECKS, meaning
from verifier_lab.tissue.names import ANALYST, VERIFIER
from verifier_lab.tissue.outcome import NO_CALL, CheckLine, Outcome, read_outcome
from verifier_lab.tissue.settings import Truth, settings_of

KEY_FIELDS = ("damage_fraction", "usable", "low_confidence", "label", "probability", "passed", "failed")
MEANINGS = {check.__name__: meaning(check) for check in CHECKS}
VERDICTS: dict[str, tuple[str, Tone]] = {
    "confirmed": ("CONFIRMED", "good"),
    "rejected": ("REJECTED", "bad"),
    "none": ("NO VERDICT", "neutral"),
}


def summarize(recording: Recording) -> Summary:
    settings, outcome = settings_of(recording), read_outcome(recording.trace)
    truth = settings.truth if settings else None
    return Summary(
        title=str(settings or ""),
        verdict=None if recording.running else verdict_card(outcome),
        truth=None if recording.running else truth_card(truth, outcome.reported_label, outcome.verdict),
        picture=truth.picture() if truth else None,
        remarks=remarks_of(outcome),
        alarm=alarm_of(outcome),
        key_fields=KEY_FIELDS,
        worker=ANALYST,
        checker=VERIFIER,
        figures=to_builtins(outcome) | {"recorded": outcome.recorded, "truth": truth.label if truth else None},
    )


def summarize_question(recording: Recording) -> Summary:
    return Summary(title=str(settings_of(recording) or ""), key_fields=KEY_FIELDS)


def alarm_of(outcome: Outcome) -> str:
    return f"Unchecked: the verifier said {outcome.verdict.upper()} and called no tool" if outcome.unchecked else ""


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


def check_row(check: CheckLine) -> Row:
    if not check.applies:
        return Row(check.name, "not applicable", check.detail, MEANINGS.get(check.name, ""))
    return Row(check.name, "passed" if check.passed else "failed", check.detail, MEANINGS.get(check.name, ""))


def truth_card(truth: Truth | None, reported_label: str | None, verdict: str) -> Card:
    if truth is None:
        return Card("Ground truth", "unknown", lines=("This is not one of the course's slides.",))
    right = reported_label == truth.label
    tone: Tone = "neutral"
    if verdict == "none":
        judgement = ""
    elif reported_label is None:
        judgement = "No label was claimed."
    elif verdict == "confirmed":
        judgement, tone = (
            ("A right finding was recorded.", "good") if right else ("A wrong finding was recorded.", "bad")
        )
    else:
        judgement, tone = ("A right finding was lost.", "bad") if right else ("A wrong finding was stopped.", "good")
    return Card("Ground truth", truth.label or "no tissue", tone, tuple(filter(None, (truth.description, judgement))))
