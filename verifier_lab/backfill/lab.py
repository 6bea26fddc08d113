"""The backfill as a lab. `labs/backfill/lab.toml` names this class: each case is a fault in a fresh warehouse."""

from collections.abc import Mapping
from dataclasses import replace

from msgspec import structs

from verifier_lab.agents.definition import AgentDefinition
from verifier_lab.agents.recording import Recording
from verifier_lab.agents.scenario import Scenario
from verifier_lab.agents.toolbox import Tool
from verifier_lab.backfill.options import FAULTS, VERIFIER, WORKER
from verifier_lab.backfill.outcome import read_outcome
from verifier_lab.backfill.recorded import RECORDED
from verifier_lab.backfill.scenario import backfill
from verifier_lab.backfill.wording import ALL_GREEN, NOT_DONE
from verifier_lab.labs import Case, Lab
from verifier_lab.labs.judging import Assessment, Judgement, LastCheck, Verdict, ending_of, spoken_verdict
from verifier_lab.labs.lab import DEFAULT_SEED, Recorded
from verifier_lab.labs.verifiers import Verifier

PLACEMENT = "transcript_verifier"  # the one in which another agent checks


class BackfillLab(Lab):
    def cases(self, seed: int = DEFAULT_SEED) -> list[Case]:
        """The lesson's own fault first. What is true is read from the database after each run."""
        faults = sorted(FAULTS, key=lambda fault: fault != "empty_result")
        return [Case(fault, fault, truth=fault) for fault in faults]

    def kinds(self) -> dict[str, str]:
        return {case.kind: FAULTS[case.id] for case in self.cases()}

    def scenario(self, case: Case, verifier: Verifier, hand_over: str = "text") -> Scenario:
        usual = backfill(PLACEMENT, case.id)
        agents = self.worker(), structs.replace(verifier.definition, name=VERIFIER)
        return replace(usual, agents=agents, settings={**usual.settings, "verifier": verifier.name})

    def recordings(self) -> Mapping[str, Recorded]:
        return RECORDED

    def worker(self) -> AgentDefinition:
        return backfill("none", "none").agents[0]

    def tools(self) -> tuple[Tool, ...]:
        with backfill("none", "none").open_tools(self.folder) as toolbox:
            return toolbox.described

    def assess(self, case: Case, recording: Recording) -> Assessment:
        outcome, check = read_outcome(recording), LastCheck.of(recording.trace, WORKER, VERIFIER)
        undecided = recording.fault or outcome.decision is None
        verdict: Verdict = "none" if undecided else "confirmed" if outcome.closed else "rejected"
        ending, unchecked = ending_of(verdict, right=not outcome.stale), not undecided and check.calls == 0
        judgement = Judgement(ending, ending == "wrong_recorded", outcome.tool_calls, unchecked=unchecked)
        said = spoken_verdict(check.said or "", (ALL_GREEN, NOT_DONE))
        return Assessment(judgement, verdict, said, "The supervisor gave no decision." if undecided else None)

    def fingerprint(self, case: Case) -> bytes:
        return repr((case, self.worker(), self.tools(), backfill(PLACEMENT, case.id).request)).encode()

    def check_tools(self) -> str:
        return f"The warehouse's server offers {len(self.tools())} tools."
