"""The backfill runs that ship in `traces/`, and the scenario behind each."""

from dataclasses import dataclass
from pathlib import Path

from verifier_lab.agents.scenario import Scenario
from verifier_lab.backfill.scenario import backfill
from verifier_lab.common.course import course_folder


@dataclass(frozen=True)
class Recorded:
    name: str
    title: str
    placement: str
    fault: str = "empty_result"
    by_a_model: bool = False

    @property
    def path(self) -> Path:
        return course_folder() / "traces" / f"{self.name}.jsonl"

    def scenario(self) -> Scenario:
        return backfill(self.placement, self.fault)


RECORDED = {
    run.name: run
    for run in (
        Recorded("backfill_none", "Backfill: nobody checks", "none"),
        Recorded("backfill_supervisor_from_report", "Backfill: checking the report", "supervisor_from_report"),
        Recorded("backfill_supervisor_from_goal", "Backfill: checking the goal", "supervisor_from_goal"),
        Recorded("backfill_gate", "Backfill: a gate", "gate"),
        Recorded("backfill_rewire", "Backfill: rewired", "rewire"),
        Recorded("backfill_missing_source", "Backfill: a gate, and a day with no source", "gate", "missing_source"),
    )
}
