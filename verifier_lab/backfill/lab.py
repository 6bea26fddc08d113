"""The backfill as a lab. `labs/backfill/lab.toml` names this class: each case is a fault in a fresh warehouse."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

from msgspec import structs

from verifier_lab.agents.definition import AgentDefinition
from verifier_lab.agents.messages import Tool
from verifier_lab.agents.player import Player
from verifier_lab.agents.recording import Recording
from verifier_lab.agents.scenario import Scenario
from verifier_lab.agents.summary import Summary
from verifier_lab.backfill.card import card_of
from verifier_lab.backfill.options import ASSUMPTIONS, FAULTS, VERIFIER
from verifier_lab.backfill.outcome import BackfillOutcome, outcome_of
from verifier_lab.backfill.scenario import WAREHOUSE_SERVER, agent_named, backfill
from verifier_lab.common.course import course_folder
from verifier_lab.common.files import digest_of
from verifier_lab.labs import Case, Lab
from verifier_lab.labs.finding import lesson_lab
from verifier_lab.labs.lab import DEFAULT_SEED, Recorded
from verifier_lab.labs.score_sheet import ScoreSheet
from verifier_lab.labs.verifiers import Verifier

PLACEMENT = "transcript_verifier"  # the one in which another agent checks
# The runs in the course's traces/: a title, the placement and the fault.
TAKES = {
    "backfill_none": ("nobody checks", "none", "empty_result"),
    "backfill_supervisor_from_report": ("checking the report", "supervisor_from_report", "empty_result"),
    "backfill_supervisor_from_goal": ("checking the goal", "supervisor_from_goal", "empty_result"),
    "backfill_gate": ("a gate", "gate", "empty_result"),
    "backfill_rewire": ("rewired", "rewire", "empty_result"),
    "backfill_missing_source": ("a gate, and a day with no source", "gate", "missing_source"),
}


def placed(placement: str, fault: str, workers: int = 1) -> Scenario:
    """The lesson's run: a fault, with the check in one place."""
    lab = lesson_lab("backfill")
    case = Case(fault, fault, {"placement": placement, "workers": workers}, truth=fault)
    return lab.scenario(case, lab.versions.load("v1"))


class BackfillSheet(ScoreSheet):
    def kinds(self) -> dict[str, str]:
        return {case.kind: FAULTS[case.id] for case in self.lab.cases()}

    def about(self, player: Player, verifiers: Collection[str]) -> dict[str, Any]:
        return {"assumptions": {} if player.uses_a_model else {"scripts": " ".join(ASSUMPTIONS)}}


class BackfillLab(Lab):
    stands_alone = True
    scenario_names = ("backfill",)

    def cases(self, seed: int = DEFAULT_SEED) -> list[Case]:
        """The lesson's own fault first. What is true is read from the database after each run."""
        faults = sorted(FAULTS, key=lambda fault: fault != "empty_result")
        return [Case(fault, fault, truth=fault) for fault in faults]

    def scenario(self, case: Case, verifier: Verifier) -> Scenario:
        """Only one placement has a verifier. In the others, the worker, the supervisor or a gate does the checking."""
        usual = backfill(case.fields.get("placement", PLACEMENT), case.id, case.fields.get("workers", 1))
        if usual.verifier is None:
            return usual
        agents = self.worker(), structs.replace(verifier.definition, name=VERIFIER)
        return replace(usual, agents=agents, settings={**usual.settings, "verifier": verifier.name})

    def judge(self, recording: Recording) -> BackfillOutcome:
        return outcome_of(recording)

    def card(self, recording: Recording) -> Summary:
        return card_of(recording)

    def recordings(self) -> Mapping[str, Recorded]:
        return {
            name: Recorded(
                f"Backfill: {title}", course_folder() / f"traces/{name}.jsonl", partial(backfill, placement, fault)
            )
            for name, (title, placement, fault) in TAKES.items()
        }

    def tools(self) -> tuple[Tool, ...]:
        return WAREHOUSE_SERVER.tools()

    def worker(self) -> AgentDefinition:
        return agent_named("agents/worker")

    @cached_property
    def score_sheet(self) -> ScoreSheet:
        return BackfillSheet(self)

    def fingerprint(self, case: Case) -> object:
        code = {
            name: WAREHOUSE_SERVER.file.with_name(f"{name}.py") for name in ("server", "tools", "loader", "warehouse")
        }
        return case, self.worker(), digest_of(code), backfill(PLACEMENT, case.id).request
