"""The examples in docs/backfill.md, run as printed."""

import re
import sys

from tests.support import ROOT, with_files
from verifier_lab.backfill.outcome import outcome_of
from verifier_lab.backfill.scenario import backfill
from verifier_lab.backfill.tools import WarehouseTools
from verifier_lab.project.gates.gate import SETTINGS

MANUAL = (ROOT / "docs/backfill.md").read_text(encoding="utf-8")
CHOOSER, DONE = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)


def test_the_chooser_example_runs():
    exec(CHOOSER, {})


def test_the_example_gate_mends_a_run_that_had_no_check(run_through_claude, cli, tmp_path):
    assert cli("gate", "add", "--agent", "backfill-worker", "--", sys.executable, "done.py").returncode == 0
    scenario = backfill("none", "empty_result")
    own = {"done.py": DONE.encode(), SETTINGS: (tmp_path / SETTINGS).read_bytes()}
    outcome = outcome_of(run_through_claude(with_files(scenario, {**own})))
    assert [retry.targets for retry in outcome.retries] == [("jan-13", "jan-14")]
    assert outcome.stale == ()


def test_gate_check_is_0_only_when_the_work_is_done(folder_with, cli):
    folder = folder_with()
    (folder / "done.py").write_text(DONE)
    cli("gate", "add", "--agent", "backfill-worker", "--", sys.executable, "done.py", cwd=folder)
    assert cli("gate", "check", cwd=folder).returncode == 1
    tools = WarehouseTools(folder)
    tools.reprocess("run-jan", tools.read_manifest("run-jan")["partitions"])
    assert cli("gate", "check", cwd=folder).returncode == 0
    (folder / "warehouse.db").unlink()
    assert cli("gate", "check", cwd=folder).returncode == 1
