"""`python -m tests.lesson_counts` plays the scoreboard's cases, and stores the counts that the lesson quotes."""

import json
from statistics import fmean

from verifier_lab.labs.finding import course_lab
from verifier_lab.scoring import ScoreJob, error_by_voters, wording
from verifier_lab.tissue.scoreboard.words import SLIP_RATE, TRIALS
from verifier_lab.views.table_figures import COUNTS

CHECKERS = ("self_check", "transcript_reader", "v1", "v1_with_rule", "v2")


def counts():
    lab = course_lab()
    stock = lab.score_sheet.stock_verifiers()
    job = ScoreJob([stock[name] for name in CHECKERS], lab=lab).finish()
    scores = {}
    for series in job.series():
        read = fmean(characters_read(job.recording(series, attempt).trace) for attempt in series.attempts)
        tools = len(stock[series.verifier].definition.tools)
        kinds = {row.kind: in_brief(row) for row in series.rows()}
        scores[series.verifier] = in_brief(series.total()) | {"tools": tools, "characters": round(read), **kinds}
    errors = {}
    for row in error_by_voters(SLIP_RATE):
        errors.setdefault(row.voters, {"voters": row.voters})[row.source] = row.error_rate
    return {"scores": scores, "votes": {"slip_rate": SLIP_RATE, "trials": TRIALS, "errors": list(errors.values())}}


def in_brief(row):
    numbers = {name: getattr(row, name) for name in ("cases", "wrong_recorded", "right_rejected", "right_cases")}
    return numbers | {"missed": wording.missed(row), "rejected": wording.rejected(row)}


def characters_read(trace):
    """By all the agents together: what each was asked, and what its calls returned."""
    return sum(len(lane.prompt or "") + sum(len(call.result) for call in lane.tool_calls) for lane in trace.lanes)


if __name__ == "__main__":
    COUNTS.write_text(json.dumps(counts(), indent=1) + "\n")
