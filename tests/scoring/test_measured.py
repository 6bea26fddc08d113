"""The shipped evidence is whole, and is still evidence about today's agent files and tools."""

import json

import pytest

from tests.support import ROOT, work_of
from verifier_lab.agents.player import Scripts
from verifier_lab.agents.runs import Run
from verifier_lab.common.course import MEASURED_TABLE
from verifier_lab.labs.finding import course_lab
from verifier_lab.models import Call, Cast, Reply
from verifier_lab.scoring import Attempt
from verifier_lab.scoring.wording import totals_table
from verifier_lab.tissue.scoreboard.measured import measured_table, prompts_digest, total_of
from verifier_lab.tissue.verifiers import load_verifier

ROWS = pytest.mark.parametrize("row", measured_table(), ids=lambda row: row.archive)


def verifier_of(row):
    return load_verifier(
        row.verifier if row.verifier in ("v1", "v2") else ROOT / f"docs/verifier_versions/{row.verifier}.md"
    )


class Again:
    """Makes the calls that a lane holds, and gives its answer."""

    name = "again"

    def __init__(self, lane):
        self.replies = [*(Reply(calls=(Call(c.name, c.arguments),)) for c in lane.tool_calls), Reply(lane.answer)]

    def reply(self, turn):
        yield self.replies[len(turn.conversation.history)]


@ROWS
def test_every_attempt_is_there_and_is_what_its_trace_shows(row):
    lab = course_lab()
    for case, kept in zip(lab.cases(row.seed)[:30], row.attempts, strict=True):
        assert Attempt.of(lab, case, 1, row.recording(kept)) == kept


@ROWS
def test_the_model_would_read_the_same_today(row):
    """If this fails after a deliberate change, measure again: see docs/measured.md."""
    lab = course_lab()
    assert row.prompts == prompts_digest(course_lab(), verifier_of(row))
    for case, attempt in zip(lab.cases(row.seed)[:6], row.attempts, strict=False):
        if (old := row.recording(attempt)).fault:
            continue
        scenario = lab.set_up_for(Scripts(), dict(row.options)).scenario(case, verifier_of(row))
        new = Run(scenario, Cast(Again(old.trace.lanes[2]), "verifier"), save=False).finish()
        assert new.trace.lanes[2].prompt == old.trace.lanes[2].prompt
        assert work_of(new.trace)[2] == work_of(old.trace)[2]


def test_the_lesson_and_the_manual_quote_the_attempts():
    rows, manual = measured_table(), (ROOT / "docs/measured.md").read_text(encoding="utf-8")
    assert json.loads((ROOT / MEASURED_TABLE).read_text())["totals"] == json.loads(
        json.dumps(list(map(total_of, rows)))
    )
    for row, cells in zip(rows, totals_table(rows)[1], strict=True):
        assert f"| {' | '.join([row.title, *cells])} |" in manual
