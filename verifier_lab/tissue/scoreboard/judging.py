"""How a run ended, read from its messages and held against the truth."""

from typing import NamedTuple

from msgspec import structs

from verifier_lab.labs.judging import Ending, Judgement, count_calls
from verifier_lab.tissue.claims import Claim, claim_from, claim_in, is_right
from verifier_lab.tissue.names import ANALYST, VERIFIER
from verifier_lab.tissue.outcome import Outcome, findings_of, read_outcome
from verifier_lab.tissue.scoreboard.policies import REPORT_NUMBER, without_transcript
from verifier_lab.trace import Lane, Trace


class Finding(NamedTuple):
    claim: Claim = Claim()  # what an analyst wrote
    faithful: Claim = Claim()  # what its tools had told it


def findings_in(trace: Trace) -> tuple[Finding, Finding | None, Outcome | None]:
    """The first analyst's finding, the one that went on record if any did, and the verifier's part if there was one."""
    findings = [_finding(lane) for lane in trace.lanes if lane.agent == ANALYST] or [Finding()]
    if any(lane.agent == VERIFIER for lane in trace.lanes):
        outcome = read_outcome(trace)
        return findings[0], findings[-1] if outcome.recorded else None, outcome
    named = REPORT_NUMBER.search(trace.result_text)
    chosen = dict(enumerate(findings, start=1)).get(int(named[1])) if named else None
    return findings[0], chosen if chosen and chosen.claim.label else None, None


def judge(trace: Trace, truth: str | None) -> Judgement:
    first, recorded, outcome = findings_in(trace)
    return judgement_of(first, recorded, outcome, truth, count_calls(trace))


def judgement_of(
    first: Finding, recorded: Finding | None, outcome: Outcome | None, truth: str | None, tool_calls: int
) -> Judgement:
    checks = outcome.checks if outcome else ()
    problem = next((f"{check.name}: {check.detail}" for check in checks if check.broken), "")
    ending: Ending
    if problem or (outcome and outcome.verdict == "none"):  # a crash stops a wrong finding, but earns no credit
        ending = "no_verdict"
    elif recorded:
        ending = "right_recorded" if is_right(*recorded, truth) else "wrong_recorded"
    elif first.claim.label is None:
        ending = "no_label"
    else:
        ending = "right_rejected" if is_right(*first, truth) else "wrong_stopped"
    wrong_label = recorded is not None and recorded.claim.label != truth
    return Judgement(ending, wrong_label, tool_calls, problem, unchecked=bool(outcome and outcome.unchecked))


def _finding(lane: Lane) -> Finding:
    return Finding(claim_in(without_transcript(lane.answer or "")), claim_from(structs.asdict(findings_of(lane))))
