"""The backfill as a lab. `labs/backfill/lab.toml` names this class: each case is a fault in a fresh warehouse."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

from msgspec import structs

from verifier_lab.agents.definition import AgentDefinition
from verifier_lab.agents.player import Player
from verifier_lab.agents.recording import Recording
from verifier_lab.agents.scenario import Scenario
from verifier_lab.agents.summary import Summary
from verifier_lab.backfill.card import card_of
from verifier_lab.backfill.options import ASSUMPTIONS, FAULTS, VERIFIER
from verifier_lab.backfill.outcome import BackfillOutcome, outcome_of
from verifier_lab.backfill.scenario import SERVER_FILE, agent_named, backfill
from verifier_lab.common.course import course_folder
from verifier_lab.labs import Case, Lab
from verifier_lab.labs.lab import DEFAULT_SEED, HandOver, Recorded
from verifier_lab.project.folder import Project, digest_of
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


class BackfillSheet(ScoreSheet):
    def kinds(self) -> dict[str, str]:
        return {case.kind: FAULTS[case.id] for case in self.lab.cases()}

    def about(self, player: Player, verifiers: Collection[str]) -> dict[str, Any]:
        return {"assumptions": {} if player.uses_a_model else {"scripts": " ".join(ASSUMPTIONS)}}


class BackfillLab(Lab):
    scenario_names = ("backfill",)

    def cases(self, seed: int = DEFAULT_SEED) -> list[Case]:
        """The lesson's own fault first. What is true is read from the database after each run."""
        faults = sorted(FAULTS, key=lambda fault: fault != "empty_result")
        return [Case(fault, fault, truth=fault) for fault in faults]

    def scenario(self, case: Case, verifier: Verifier, hand_over: HandOver = "text") -> Scenario:
        usual = backfill(PLACEMENT, case.id)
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

    @cached_property
    def project(self) -> Project:
        return Project(self.folder, self.manifest, server_file=SERVER_FILE)

    def worker(self) -> AgentDefinition:
        return agent_named("agents/worker")

    @cached_property
    def score_sheet(self) -> ScoreSheet:
        return BackfillSheet(self)

    def fingerprint(self, case: Case) -> object:
        code = {name: SERVER_FILE.with_name(f"{name}.py") for name in ("tools", "loader", "warehouse")}
        return super().fingerprint(case), digest_of(code), backfill(PLACEMENT, case.id).request
