"""The examples and figures in docs/backfill.md, run as printed."""

import os
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from tests.support import ROOT, bare_environment
from verifier_lab.backfill.grid import context_growth
from verifier_lab.backfill.outcome import read_outcome
from verifier_lab.backfill.scenario import backfill
from verifier_lab.backfill.tools import WarehouseTools

MANUAL = (ROOT / "docs/backfill.md").read_text(encoding="utf-8")
CHOOSER, MY_GATE = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)
(SETTINGS,) = re.findall(r"```json\n(.*?)```", MANUAL, re.DOTALL)


def test_the_chooser_example_runs():
    exec(CHOOSER, {})


def test_the_example_gate_mends_a_run_that_had_no_check(run_through_claude, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    scenario = backfill("none", "empty_result")
    own = {"my_gate.py": MY_GATE.encode(), ".claude/settings.json": SETTINGS.encode()}
    outcome = read_outcome(run_through_claude(replace(scenario, files={**scenario.files, **own})))
    assert [(retry.reason, retry.targets) for retry in outcome.retries] == [
        ("These partitions are stale.", ("jan-13", "jan-14"))
    ]
    assert outcome.stale == ()


def test_the_example_gates_last_word_is_0_only_when_the_work_is_done(folder_with):
    folder = folder_with()
    (folder / "my_gate.py").write_text(MY_GATE)

    def last_word():
        command = [sys.executable, folder / "my_gate.py", "--last-word"]
        return subprocess.run(command, env=bare_environment(folder), capture_output=True, timeout=60).returncode

    assert last_word() == 1
    tools = WarehouseTools(folder)
    tools.reprocess("run-jan", tools.read_manifest("run-jan")["partitions"])
    assert last_word() == 0
    (folder / "warehouse.db").unlink()
    assert last_word() == 1


def test_the_context_figures_are_the_measured_ones():
    rows = context_growth(workers=(1, 8))
    for one, eight in zip(rows[::2], rows[1::2], strict=True):
        assert f"| `{one.placement}` | {one.characters:,} | {eight.characters:,} |" in MANUAL
