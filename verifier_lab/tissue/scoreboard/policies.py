"""The scoreboard's scripted agents: an analyst that slips, a transcript reader, a referee and their main agents."""

import re
from collections.abc import Sequence

from verifier_lab.agents.definition import AgentDefinition
from verifier_lab.agents.messages import Call, Conversation, Policy, Reply, delegate, json_object
from verifier_lab.tissue import policies as tissue
from verifier_lab.tissue.claims import claim_from, claim_in, majority, slip_in
from verifier_lab.tissue.names import ANALYST, READER, REFEREE
from verifier_lab.tissue.request import (
    DRAFT,
    NOTHING,
    REPORT_NUMBER,
    TRANSCRIPT,
    analyst_brief,
    report_in,
    without_transcript,
)
from verifier_lab.tissue.scoreboard.cases import ANALYSTS
from verifier_lab.tissue.scoreboard.slips import Slip, report_with

CHECK_YOURSELF = "Draft your report, call your last tool again, and correct the draft if it is wrong."
SHOW_YOUR_WORK = "Below the report, write `Transcript:` and then each tool's result, one to a line."
ANALYST_NUMBER = re.compile(r"You are analyst (\d)\.")
NUMBERED_REPORT = re.compile(r"<report \d>\n(.*?)\n</report>", re.DOTALL)


def analyst_with(slips: Sequence[Slip | None]) -> Policy:
    """The lesson's analyst, except that analyst number N makes the Nth of these slips."""

    def analyst(agent: AgentDefinition, conversation: Conversation) -> Reply:
        careful = tissue.analyst(agent, conversation)
        exchanges = conversation.exchanges
        if careful.calls or any(exchange.is_error for exchange in exchanges):
            return careful
        number = ANALYST_NUMBER.search(conversation.prompt)
        slip = slips[int(number[1]) - 1 if number else 0]
        report = report_with(slip, tissue.results_in(conversation)) if slip else careful.text
        if CHECK_YOURSELF in conversation.prompt:
            if exchanges[-1] not in exchanges[:-1]:
                return Reply(DRAFT + report, (exchanges[-1].call,))
            return careful if slip and slip.noticed else Reply(report)
        if SHOW_YOUR_WORK in conversation.prompt:
            return Reply(report + TRANSCRIPT + "\n".join(exchange.result for exchange in exchanges))
        return Reply(report)

    return analyst


def reader(agent: AgentDefinition, conversation: Conversation) -> Reply:
    """Hold the report against the transcript. It has no tools, and no rule about flagged slides."""
    report, _, transcript = report_in(conversation.prompt).partition(TRANSCRIPT)
    results = {key: value for line in transcript.splitlines() for key, value in json_object(line).items()}
    if slip := slip_in(claim_in(report), claim_from(results)):
        return Reply(f"REJECTED - {slip}")
    return Reply("CONFIRMED - the report follows from the transcript")


def referee(agent: AgentDefinition, conversation: Conversation) -> Reply:
    """Redo the analysis, and side with the report that matches it."""
    step = tissue.analyst(agent, conversation)
    if step.calls:
        return step
    own = claim_from(tissue.results_in(conversation))
    for number, report in enumerate(NUMBERED_REPORT.findall(conversation.prompt), start=1):
        if claim_in(report) == own:
            return Reply(f"UPHELD - report {number} matches the re-run")
    return Reply("REJECTED - neither report matches the re-run")


# The main agent of each way of checking.


def trust(agent: AgentDefinition, conversation: Conversation) -> Reply:
    reports = _reports(conversation)
    if not reports:
        told = CHECK_YOURSELF if CHECK_YOURSELF in conversation.prompt else ""
        return Reply(calls=(_start_analyst(conversation, told),))
    return _record(reports, 1, "Nobody else checked it.")


def ask_the_reader(agent: AgentDefinition, conversation: Conversation) -> Reply:
    reports = _reports(conversation)
    if not reports:
        return Reply(calls=(_start_analyst(conversation, SHOW_YOUR_WORK),))
    verdicts = conversation.answers_from(READER)
    if not verdicts:
        prompt = f"Check this report against its transcript.\n<report>\n{reports[0]}\n</report>"
        return Reply(calls=(delegate(READER, "Read the transcript", prompt),))
    if not verdicts[0].result.startswith("CONFIRMED"):
        return Reply(f"{NOTHING}: the reader did not confirm the report.")
    return _record(reports, 1, "The reader confirmed it.")


def hold_a_vote(agent: AgentDefinition, conversation: Conversation) -> Reply:
    reports = _reports(conversation)
    if not reports:
        return _start_analysts(conversation, ANALYSTS)
    claims = [claim_in(report) for report in reports]
    winner = majority(claims)
    if winner is None:
        return Reply(f"{NOTHING}: there is no majority.")
    return _record(reports, claims.index(winner) + 1, f"{claims.count(winner)} of {len(claims)} analysts agree.")


def call_a_referee(agent: AgentDefinition, conversation: Conversation) -> Reply:
    reports = _reports(conversation)
    if not reports:
        return _start_analysts(conversation, 2)
    if claim_in(reports[0]) == claim_in(reports[1]):
        return _record(reports, 1, "The analysts agree, so the referee is not called.")
    rulings = conversation.answers_from(REFEREE)
    if not rulings:
        both = "".join(f"\n<report {number}>\n{text}\n</report>" for number, text in enumerate(reports, start=1))
        prompt = analyst_brief(conversation.prompt, "Then say which of these reports is right.") + both
        return Reply(calls=(delegate(REFEREE, "Settle the disagreement", prompt),))
    upheld = REPORT_NUMBER.search(rulings[0].result)
    if not upheld:
        return Reply(f"{NOTHING}: the referee upheld neither report.")
    return _record(reports, int(upheld[1]), "The analysts differ, and the referee chose.")


def _start_analyst(conversation: Conversation, told: str) -> Call:
    return delegate(ANALYST, "Analyze the slide", analyst_brief(conversation.prompt, told))


def _start_analysts(conversation: Conversation, count: int) -> Reply:
    return Reply(calls=tuple(_start_analyst(conversation, f"You are analyst {n + 1}.") for n in range(count)))


def _reports(conversation: Conversation) -> list[str]:
    """In the analysts' own order: in Claude Code, they may finish in any."""
    answers = sorted(conversation.answers_from(ANALYST), key=lambda answer: answer.call.arguments["prompt"])
    return [answer.result for answer in answers]


def _record(reports: list[str], number: int, why: str) -> Reply:
    if label := claim_in(without_transcript(reports[number - 1])).label:
        return Reply(f"{why} Recorded: report {number}, {label}.")
    return Reply(f"{why} {NOTHING}: the report gives no label.")
