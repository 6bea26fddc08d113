import sqlite3
from contextlib import closing

import pytest

from tests.support import with_server_file
from verifier_lab.agents.runs import Run
from verifier_lab.backfill import FAULTS, PLACEMENTS
from verifier_lab.backfill.grid import context_growth, grid, play_cell
from verifier_lab.backfill.outcome import outcome_of
from verifier_lab.backfill.scenario import backfill
from verifier_lab.errors import BadInput, LabError

STRUCK = {
    "none": (),
    "server_error": ("jan-12", "jan-13", "jan-14"),
    "early_exit": ("jan-10", "jan-11", "jan-12", "jan-13", "jan-14"),
    "empty_result": ("jan-13", "jan-14"),
    "missing_source": ("jan-09",),
}
EXPECTED = {
    "none": ("clean", "missed", "missed", "missed", "missed"),
    "self": ("clean", "mended", "mended", "missed", "open"),
    "transcript_verifier": ("clean", "mended", "mended", "missed", "open"),
    "supervisor_from_report": ("clean", "mended", "mended", "missed", "open"),
    "supervisor_from_goal": ("clean", "mended", "mended", "mended", "open"),
    "gate": ("clean", "mended", "mended", "mended", "open"),
    "rewire": ("clean", "mended", "mended", "mended", "open"),
}


@pytest.fixture(scope="module")
def cells():
    return grid()


def days(run, query):
    with closing(sqlite3.connect(run.path.parent / "warehouse.db")) as db:
        return tuple(day for (day,) in db.execute(query))


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("placement", PLACEMENTS)
def test_each_cell_ends_as_the_lesson_says_and_the_database_agrees(placement, fault, cells):
    result = dict(zip(STRUCK, EXPECTED[placement], strict=True))[fault]
    run = Run(backfill(placement, fault))
    outcome = outcome_of(run.finish())

    # By the amounts, not the times that the product goes by.
    wrong = "SELECT DISTINCT day FROM (SELECT order_id, day, cents FROM fct_orders EXCEPT SELECT * FROM raw_orders)"
    assert outcome.stale == days(run, wrong) == (STRUCK[fault] if result in ("missed", "open") else ())
    assert outcome.closed == (result != "open")
    assert outcome.named == (STRUCK[fault] if result == "open" else ())
    assert outcome == cells[placement, fault]

    retries = {"mended": 1, "open": 4 if placement == "rewire" else 2}.get(result, 0)
    assert [retry.targets for retry in outcome.retries] == [STRUCK[fault]] * retries
    written_later = "SELECT DISTINCT day FROM fct_orders WHERE updated_at > (SELECT started_at + 1 FROM runs)"
    assert days(run, written_later) == (STRUCK[fault] if result == "mended" else ())


def test_the_worker_claims_all_14_while_two_are_stale(cells):
    outcome = cells["none", "empty_result"]
    assert (len(outcome.claimed), len(outcome.stale)) == (14, 2)


def test_a_worker_that_admits_a_partition_does_not_claim_it(cells):
    outcome = cells["self", "missing_source"]
    assert set(outcome.expected) - set(outcome.claimed) == {"jan-09"}


def test_a_retry_gives_the_reason_of_whoever_asked_for_it(cells):
    own, gates = "The worker's own check found unfinished work.", "Not updated since the run began: 1 of 14 partitions."
    assert [retry.reason for retry in cells["rewire", "missing_source"].retries] == [own, own, gates, gates]
    assert "table" in cells["supervisor_from_goal", "empty_result"].retries[0].reason


@pytest.mark.parametrize("placement", ["supervisor_from_goal", "gate"])
def test_each_of_several_workers_is_sent_back_for_its_own_partitions_only(placement):
    outcome = outcome_of(play_cell(placement, "missing_source", workers=3))
    assert outcome.stale == outcome.named == ("jan-09", "feb-09", "mar-09")
    assert sorted(retry.targets for retry in outcome.retries) == sorted([(day,) for day in outcome.stale] * 2)


def test_every_worker_adds_to_the_supervisors_context():
    sizes = {(placement, workers): size for placement, workers, size in context_growth(workers=(1, 2))}
    assert all(sizes[placement, 2] > sizes[placement, 1] for placement in PLACEMENTS)


def test_a_cell_that_could_not_run_is_an_error_and_not_a_run_left_open(monkeypatch, tmp_path):
    broken = with_server_file(backfill("none", "none"), tmp_path / "gone.py")
    monkeypatch.setattr("verifier_lab.backfill.grid.placed", lambda *_: broken)
    with pytest.raises(LabError, match=r"gone\.py does not exist"):
        play_cell("none", "none")


@pytest.mark.parametrize(
    "values",
    [("gates", "none", 1), ("gate", "", 1), ([], "none", 1), *(("gate", "none", n) for n in (0, 13, "2", 1.0))],
)
def test_bad_values_are_refused(values):
    with pytest.raises(BadInput, match="must be"):
        backfill(*values)
