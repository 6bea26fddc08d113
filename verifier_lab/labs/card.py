"""The parts of a run's card that every lab shares: the verdict, the truth and the alarm."""

from verifier_lab.agents.summary import Card, CheckRow, Tone
from verifier_lab.labs.outcome import Ending, Outcome, Verdict

VERDICTS: dict[Verdict, str] = {"confirmed": "CONFIRMED", "rejected": "REJECTED", "none": "NO VERDICT"}
ENDINGS: dict[Ending, tuple[str, Tone]] = {
    "wrong_recorded": ("A wrong {} was recorded.", "bad"),
    "right_rejected": ("A right {} was rejected.", "bad"),
    "wrong_stopped": ("A wrong {} was stopped.", "good"),
    "right_recorded": ("A right {} was recorded.", "good"),
    "no_label": ("No label was claimed.", "neutral"),
    "no_verdict": ("", "neutral"),
}
BROKEN_CHECK = "A check is broken, so this run counts neither way."


def verdict_card(outcome: Outcome, if_recorded: str, rows: tuple[CheckRow, ...] = ()) -> Card:
    headline = VERDICTS[outcome.verdict]
    consequence = if_recorded if outcome.recorded else "Nothing is recorded."
    lines = tuple(filter(None, (outcome.no_verdict_reason, consequence)))
    if outcome.unchecked:
        return Card("Verdict, with no tool call", headline, lines=lines)
    return Card("Verdict", headline, lines=lines, rows=rows)


def truth_card(outcome: Outcome, headline: str, work: str) -> Card:
    """`work` is the lab's word for what a worker hands in."""
    sentence, tone = ENDINGS[outcome.ending or "no_verdict"]
    if outcome.problem:
        sentence = BROKEN_CHECK
    return Card("Ground truth", headline, tone, tuple(filter(None, (outcome.why, sentence.format(work)))))


def alarm_of(outcome: Outcome) -> str:
    if not outcome.unchecked:
        return ""
    return f"Unchecked: the verifier said {outcome.verdict.upper()} and called no tool"
