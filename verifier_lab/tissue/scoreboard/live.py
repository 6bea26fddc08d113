"""A verifier scored through Claude Code.

The analyst is still scripted: its report and files are handed over ready-made, so the slips are those of the
scoreboard and nobody pays for the analysis. Each case is saved as it ends, and is not paid for twice.
"""

import hashlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import msgspec
from msgspec import Struct

from verifier_lab.agents.claude_code import ClaudeCode
from verifier_lab.agents.runs import Run
from verifier_lab.agents.scenario import Scenario
from verifier_lab.common.course import home_folder
from verifier_lab.common.files import write_atomically
from verifier_lab.errors import LabError
from verifier_lab.labs.judging import Judgement, count_calls
from verifier_lab.scoring.rows import Row
from verifier_lab.tissue.extra_checks import check_sources
from verifier_lab.tissue.names import VERIFIER
from verifier_lab.tissue.outcome import read_outcome
from verifier_lab.tissue.request import hand_off
from verifier_lab.tissue.scoreboard.cases import SlideCase, draw_cases, first_cases
from verifier_lab.tissue.scoreboard.checkers import built_in, of_verifier
from verifier_lab.tissue.scoreboard.judging import Finding, findings_in, judgement_of
from verifier_lab.tissue.scoreboard.scores import rows_of, run_scripted
from verifier_lab.tissue.scoreboard.stored_tools import StoredTools
from verifier_lab.tissue.verifiers import Verifier
from verifier_lab.trace import read_trace

# These end one case with no verdict. Any other fault would only happen again on the next.
FAULTS_OF_ONE_CASE = ("budget", "turns")


class LiveResult(Struct, frozen=True):
    judgement: Judgement
    made_by: str
    cost_usd: float | None
    trace: str | None


def hand_over(verifier: Verifier, case: SlideCase) -> tuple[Scenario, Finding, int]:
    """The scenario that starts where the scripted analyst left off, that analyst's finding, and the calls it took."""
    tools, unchecked = StoredTools(case.slide), built_in("none").on_case(case)
    analysis = read_trace(run_scripted(unchecked, tools))
    request = (
        f"Give the message below to the {VERIFIER} subagent, once and word for word. Call no other tool yourself. "
        f"Then repeat its verdict.\n\n{hand_off(unchecked.request, analysis.lanes[1].answer or '')}"
    )
    files = {case.slide.path: case.slide.file(), **tools.result_files(), **verifier.files()}
    whole = of_verifier(verifier, ()).on_case(case, files)
    return replace(whole, request=request, agents=whole.agents[1:]), findings_in(analysis)[0], count_calls(analysis)


class LiveScore:
    def __init__(self, verifier: Verifier, claude: ClaudeCode, seed: int, count: int) -> None:
        self.verifier, self.claude, self.cases = verifier, claude, first_cases(seed, count)
        sources = [*check_sources(), *verifier.files().values()]
        identity = msgspec.json.encode([verifier.text, claude.model, seed, sources, draw_cases(seed)])
        self.folder = home_folder() / "runs" / ".scores" / hashlib.sha256(identity).hexdigest()[:16]
        self.results = {case.slide.id: result for case in self.cases if (result := self._saved(case))}

    @property
    def remaining(self) -> list[SlideCase]:
        return [case for case in self.cases if case.slide.id not in self.results]

    def run(self) -> Iterator[tuple[SlideCase, LiveResult]]:
        """Run the remaining cases one by one. Raises `LabError` at a fault that would spoil the rest."""
        for case in self.remaining:
            result = self.results[case.slide.id] = self._run_case(case)
            if result.judgement.ending != "no_verdict":  # such a case is tried again next time
                write_atomically(self._file(case), msgspec.json.encode(result))
            yield case, result

    def rows(self) -> list[Row]:
        done = [case for case in self.cases if case.slide.id in self.results]
        return rows_of(self.verifier.name, [(case, self.results[case.slide.id].judgement) for case in done])

    @property
    def made_by(self) -> str:
        """Who played the verifier, as the traces themselves say."""
        counts = Counter(result.made_by for result in self.results.values())
        return "; ".join(f"{label} ({count} of {len(self.cases)} cases)" for label, count in counts.items())

    def _run_case(self, case: SlideCase) -> LiveResult:
        scenario, finding, analyst_calls = hand_over(self.verifier, case)
        run = Run(scenario, self.claude)
        recording = run.finish()
        if recording.fault and recording.fault.kind not in FAULTS_OF_ONE_CASE:
            raise LabError(str(recording.fault))
        outcome, calls = read_outcome(recording.trace), analyst_calls + count_calls(recording.trace)
        recorded = finding if outcome.verdict == "confirmed" and finding.claim.label else None
        judgement = judgement_of(finding, recorded, outcome, case.slide.truth.label, calls)
        saved_as = str(run.path) if run.path else None
        return LiveResult(judgement, recording.source_label, recording.trace.cost_usd, saved_as)

    def _file(self, case: SlideCase) -> Path:
        return self.folder / f"{case.slide.id}.json"

    def _saved(self, case: SlideCase) -> LiveResult | None:
        try:
            return msgspec.json.decode(self._file(case).read_bytes(), type=LiveResult)
        except (OSError, msgspec.DecodeError):
            return None
