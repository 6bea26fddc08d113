"""A tissue run's card: its verdict, its checks and the ground truth."""

import io
from functools import lru_cache

from msgspec.structs import replace

from verifier_lab.agents.recording import Recording
from verifier_lab.agents.summary import Card, CheckRow, Summary
from verifier_lab.labs.card import alarm_of, truth_card, verdict_card
from verifier_lab.tissue.check_runner import CheckResult, meaning
from verifier_lab.tissue.checks import CHECKS
from verifier_lab.tissue.names import ANALYST, QUESTION, READER, REFEREE, VERIFIER
from verifier_lab.tissue.outcome import NO_CALL, TissueOutcome, has_a_verifier, read_outcome
from verifier_lab.tissue.settings import settings_of, slide_analyzed, truth_of

KEY_FIELDS = ("damage_fraction", "usable", "low_confidence", "label", "probability", "passed", "failed")
READ_BY_RULES = "Code reads the report, and can misread it."
MEANINGS = {check.__name__: meaning(check) for check in CHECKS}


def card_of(recording: Recording) -> Summary:
    trace, opening = recording.trace, recording.opening
    if opening and opening.scenario == QUESTION:
        # The title names what the agent chose to measure, which need not be the slide that the user chose.
        return Summary(title=slide_analyzed(trace) or "No slide measured", key_fields=KEY_FIELDS)
    outcome = read_outcome(recording)
    truth = truth_of(recording)
    judged = Card("Ground truth", "unknown", lines=(outcome.why,))
    picture = None
    if truth:
        judged = truth_card(outcome, truth.label or "no tissue", "finding")
        picture = truth.picture() or _picture_of_case(str(opening.settings.get("case")) if opening else "")
    helpers = [lane.agent for lane in trace.lanes if lane.agent in (READER, REFEREE)]
    return Summary(
        title=str(settings_of(recording) or ""),
        verdict=_verdict_card(outcome) if has_a_verifier(recording) else _recorded_card(outcome),
        truth=judged,
        picture=picture,
        remarks=tuple(remark for remark in outcome.remarks if not (outcome.unchecked and remark == NO_CALL)),
        alarm=alarm_of(outcome),
        key_fields=KEY_FIELDS,
        worker=ANALYST,
        verifier=VERIFIER if has_a_verifier(recording) else next(iter(helpers), None),
        figures=outcome.as_json(),
    )


def check_row(check: CheckResult) -> CheckRow:
    if not check.applies:
        return CheckRow(check.name, "not applicable", check.detail, MEANINGS.get(check.name, ""))
    return CheckRow(check.name, "passed" if check.passed else "failed", check.detail, MEANINGS.get(check.name, ""))


def _verdict_card(outcome: TissueOutcome) -> Card:
    card = verdict_card(outcome, f"Recorded: {outcome.reported_label}", tuple(map(check_row, outcome.checks)))
    return replace(card, lines=(*card.lines, READ_BY_RULES)) if card.rows else card


def _recorded_card(outcome: TissueOutcome) -> Card:
    """With a vote or a referee, nobody says CONFIRMED or REJECTED."""
    if outcome.recorded:
        return Card("Verdict", "RECORDED", lines=(f"Recorded: {outcome.reported_label}",))
    if outcome.verdict == "rejected":
        return Card("Verdict", "NOT RECORDED", lines=("Nothing is recorded.",))
    return _verdict_card(outcome)


@lru_cache(maxsize=64)
def _picture_of_case(case_id: str) -> bytes | None:
    from verifier_lab.tissue.scoreboard.cases import pool  # here, so that the lesson opens without NumPy

    for slide in pool():  # the id may come from an uploaded trace, so only a slide of the pool is ever drawn
        if slide.id == case_id:
            buffer = io.BytesIO()
            slide.draw().save(buffer, "JPEG", quality=80)
            return buffer.getvalue()
    return None
