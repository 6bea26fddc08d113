"""The verdict and the ground truth of a scoreboard run, for the board."""

import io
from functools import lru_cache

from verifier_lab.agents.recording import Recording
from verifier_lab.agents.summary import Card, Summary
from verifier_lab.labs.judging import ENDINGS, VERDICTS
from verifier_lab.tissue.claims import slip_in
from verifier_lab.tissue.names import ANALYST, VERIFIER
from verifier_lab.tissue.scoreboard.cases import pool
from verifier_lab.tissue.scoreboard.judging import Finding, findings_in, judge
from verifier_lab.tissue.scoreboard.policies import NOTHING, READER, REFEREE
from verifier_lab.tissue.settings import Truth, settings_of
from verifier_lab.tissue.summary import KEY_FIELDS, alarm_of, remarks_of, truth_card, verdict_card
from verifier_lab.trace import Trace


def summarize(recording: Recording) -> Summary:
    trace, settings = recording.trace, settings_of(recording)
    truth = settings.truth if settings else None
    first, recorded, outcome = findings_in(trace)
    decided = bool(outcome or recorded or NOTHING in trace.result_text)
    if outcome:
        verdict = verdict_card(outcome)
    elif recorded:
        verdict = Card("Verdict", "RECORDED", "good", (f"Recorded: {recorded.claim.label}",))
    else:
        verdict = Card(
            "Verdict", *(("NOT RECORDED", "bad") if decided else VERDICTS["none"]), ("Nothing is recorded.",)
        )
    judged = _truth_card(trace, truth, first, recorded) if truth and decided else truth_card(truth, "no_verdict")
    case = str(recording.opening.settings.get("case")) if recording.opening else ""
    return Summary(
        title=str(settings or ""),
        verdict=None if recording.running else verdict,
        truth=None if recording.running else judged,
        picture=(truth.picture() if truth else None) or _picture(case),
        remarks=remarks_of(outcome) if outcome else (),
        alarm=alarm_of(outcome) if outcome else "",
        key_fields=KEY_FIELDS,
        worker=ANALYST,
        checker=next((lane.agent for lane in trace.lanes if lane.agent in (VERIFIER, READER, REFEREE)), None),
    )


def _truth_card(trace: Trace, truth: Truth, first: Finding, recorded: Finding | None) -> Card:
    sentence, tone = ENDINGS[judge(trace, truth.label).ending]
    slip = slip_in(*first) or (slip_in(*recorded) if recorded else None)
    lines = (truth.description, slip and f"A report has a slip: {slip}.", sentence.format("finding"))
    return Card("Ground truth", truth.label or "no tissue", tone, tuple(filter(None, lines)))


@lru_cache(maxsize=64)
def _picture(case_id: str) -> bytes | None:
    # The id may come from an uploaded trace, so only a slide of the pool is ever drawn.
    if not (slide := next((slide for slide in pool() if slide.id == case_id), None)):
        return None
    buffer = io.BytesIO()
    slide.draw().save(buffer, "JPEG", quality=80)
    return buffer.getvalue()
