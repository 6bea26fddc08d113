import json
import sqlite3
import subprocess
import sys
from dataclasses import replace
from functools import partial

import pytest

from tests.support import bare_environment
from verifier_lab.agents.runs import Run
from verifier_lab.backfill import backfill_complete, hook
from verifier_lab.backfill.outcome import outcome_of
from verifier_lab.backfill.scenario import backfill, observe
from verifier_lab.backfill.tools import WarehouseTools
from verifier_lab.backfill.warehouse import transaction
from verifier_lab.labs import summarize

JANUARY = [f"jan-{day:02}" for day in range(1, 15)]


def hook_program(folder, said="ALL GREEN: run-jan"):
    command = [sys.executable, "-m", "verifier_lab.backfill.hook", folder]
    event = json.dumps({"last_assistant_message": said})
    done = subprocess.run(
        command, input=event, env=bare_environment(folder), capture_output=True, text=True, timeout=60, check=True
    )
    return json.loads(done.stdout or "null")


def test_rows_from_before_the_run_do_not_count(folder_with):
    folder = folder_with()
    assert backfill_complete("run-jan", JANUARY, folder / "warehouse.db") == (False, JANUARY)
    WarehouseTools(folder).reprocess("run-jan", JANUARY)
    assert backfill_complete("run-jan", JANUARY, folder / "warehouse.db") == (True, [])


def test_a_partition_that_is_half_written_or_has_no_rows_is_missing(folder_with, monkeypatch):
    monkeypatch.chdir(folder := folder_with())
    WarehouseTools(folder).reprocess("run-jan", JANUARY)
    with transaction(folder) as db:
        db.execute("UPDATE fct_orders SET updated_at = (SELECT started_at FROM runs) WHERE order_id = 'jan-02/0'")
        db.execute("DELETE FROM fct_orders WHERE day = 'jan-05'")
    assert backfill_complete("run-jan", JANUARY) == (False, ["jan-02", "jan-05"])


def test_the_gate_raises_when_it_cannot_tell(folder_with):
    folder = folder_with()
    with pytest.raises(ValueError, match="at least one"):
        backfill_complete("run-jan", [], folder / "warehouse.db")
    with pytest.raises(ValueError, match="no run"):
        backfill_complete("' OR 1 = 1 --", JANUARY, folder / "warehouse.db")
    with pytest.raises(sqlite3.Error):
        backfill_complete("run-jan", JANUARY, folder / "other.db")
    assert not (folder / "other.db").exists()


def test_the_hook_program_names_what_is_missing_and_gives_up_after_two_retries(folder_with):
    folder = folder_with("empty_result")
    WarehouseTools(folder).reprocess("run-jan", JANUARY)
    first, second, third = (hook_program(folder) for _ in range(3))
    assert first == second
    assert first["decision"] == "block"
    assert first["reason"].endswith("Redo only: jan-13, jan-14")
    assert third is None
    assert [call.ok for call in hook.final_check(folder)] == [False]


@pytest.mark.parametrize("said", ["Done.", "ALL GREEN: run-dec", None])
def test_a_worker_cannot_slip_past_by_naming_no_run(folder_with, said):
    assert "jan-01" in hook.decide(folder_with(), {"last_assistant_message": said})


def test_a_crash_in_the_hook_program_blocks_once_and_is_written_down(folder_with):
    folder = folder_with()
    (folder / "warehouse.db").write_text("not a database, but long enough to be taken for one")
    assert "The gate crashed" in hook_program(folder)["reason"]
    assert hook_program(folder) is None
    calls = [*hook.hook_calls(folder), *hook.final_check(folder)]
    assert [(call.ok, bool(call.error)) for call in calls] == [(False, True)] * 3


@pytest.mark.parametrize("placement", ["gate", "rewire"])
@pytest.mark.parametrize("crashes_on", [{1}, {2}, {1, 2, 3}], ids=["in the hook", "at the last word", "always"])
def test_a_gate_that_crashes_lets_nothing_close_even_when_the_work_is_done(placement, crashes_on):
    calls = []

    def unreliable(*arguments):
        calls.append(arguments)
        if len(calls) in crashes_on:
            raise RuntimeError("out of order")
        return backfill_complete(*arguments)

    usual = backfill(placement, "none")
    stop_hook = replace(usual.stop_hook, decide=partial(hook.decide, gate=unreliable))
    scenario = replace(usual, stop_hook=stop_hook, observe=partial(observe, gate=unreliable))
    recording = Run(scenario, save=False).finish()
    outcome, summary = outcome_of(recording), summarize(recording)
    assert (outcome.closed, outcome.stale, outcome.retries) == (False, (), ())
    assert "The gate crashed." in summary.verdict.lines
    assert summary.remarks == ("The supervisor said CLOSED, but the gate decides.",)
