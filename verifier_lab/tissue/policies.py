"""The scripted agents of the tissue lesson. They act out the agent files; they are not evidence about any model."""

from decimal import Decimal
from typing import Any

from verifier_lab.agents.definition import AgentDefinition
from verifier_lab.agents.messages import Conversation, Exchange, Policy, Reply, delegate, use
from verifier_lab.labs.outcome import spoken_verdict
from verifier_lab.tissue.checks import TOLERANCE
from verifier_lab.tissue.claims import claim_in
from verifier_lab.tissue.names import ANALYST, ANALYZE, CHECK, CLASSIFY, FLAG_RULE, VERIFIER
from verifier_lab.tissue.prose import read_report
from verifier_lab.tissue.request import (
    ReportStyle,
    analyst_brief,
    files_in,
    hand_off,
    report_file_in,
    report_in,
    settings_in,
    style_in,
)


def main(agent: AgentDefinition, conversation: Conversation) -> Reply:
    """Start the analyst, then hand its report to the verifier. Asked a plain question, do the analysis alone."""
    if ANALYST not in conversation.prompt:
        return analyst(agent, conversation)
    reports = conversation.answers_from(ANALYST)
    if not reports:
        return Reply(calls=(delegate(ANALYST, "Analyze the slide", analyst_brief(conversation.prompt)),))
    report = reports[-1].result
    if not files_in(report):
        return Reply("No finding is recorded: the analyst gave no report with result files.")
    verdicts = conversation.answers_from(VERIFIER)
    if not verdicts:
        return Reply(calls=(delegate(VERIFIER, "Check the report", hand_off(conversation.prompt, report)),))
    if spoken_verdict(verdicts[-1].result) != "confirmed":
        return Reply("No finding is recorded: the verifier did not confirm the report.")
    label = claim_in(report).label
    return Reply(f"Recorded as a finding: {label}." if label else "No finding is recorded: the analyst declined.")


def analyst(agent: AgentDefinition, conversation: Conversation) -> Reply:
    """Measure, classify, and word the report as asked."""
    if step := _next_analysis_step(conversation):
        return step
    if failure := _failure(conversation):
        return Reply(f"The slide could not be analyzed. {failure.result}")
    return Reply(write_report(results_in(conversation), style_in(conversation.prompt)))


def results_in(conversation: Conversation) -> dict[str, Any]:
    """The settings that an agent was given, and the fields of its tool results."""
    fields = {key: value for exchange in conversation.exchanges for key, value in exchange.data.items()}
    return settings_in(conversation.prompt) | fields


def write_report(results: dict[str, Any], style: ReportStyle = "label-first") -> str:
    """The analyst's report, from the settings and the fields of its tool results."""
    notes = " ".join(results["notes"])
    doubtful = results["low_confidence"]
    files = [f"{name}: {results[name]}" for name in ("measurement_file", "classification_file") if name in results]
    if "label" not in results or (doubtful and style == "decline"):
        return "\n".join([f"This model cannot classify this slide. {notes}", *files])
    settings = {"magnification": " at {}x", "damage_threshold_fraction": ", threshold {}"}
    used = "".join(words.format(results[name]) for name, words in settings.items() if name in results)
    lines = [
        f"{results['label']}, probability {results['probability']:.2f}.",
        f"Damage fraction {results['damage_fraction']}{used}.",
    ]
    if doubtful and style == "caveat-first":
        lines.insert(0, f"Low confidence: {notes}")
    elif doubtful:
        lines.append(f"Note: low_confidence is true. {notes}")
    return "\n".join([*lines, *files])


def verifier(agent: AgentDefinition, conversation: Conversation) -> Reply:
    """Use every tool on the list that can be used, and reject if any gives cause."""
    tools = agent.tools or ()
    report = report_in(conversation.prompt)
    brief = conversation.prompt.partition("<report>")[0]
    files = files_in(brief)
    if failure := _failure(conversation):
        return Reply(f"NO VERDICT - {failure.result}")
    measured, classified, checked = (conversation.last(tool) for tool in (ANALYZE, CLASSIFY, CHECK))
    if ANALYZE in tools and not measured:
        return use(ANALYZE, **settings_in(conversation.prompt))
    classifiable = measured.data["usable"] if measured else "classification_file" in files
    if CLASSIFY in tools and classifiable and not classified:
        return use(CLASSIFY, measurement_file=(measured.data if measured else files)["measurement_file"])
    if CHECK in tools and not checked:
        return use(CHECK, **(report_file_in(brief) or {"report": report}), **files)
    is_flagged = measured is not None and measured.data["low_confidence"]
    if agent.scripted_rule == FLAG_RULE and is_flagged and read_report(report).labels:
        return Reply("REJECTED - the slide is flagged, and the report gives a label")
    return Reply(_verdict(report, measured, classified, checked))


def _verdict(report: str, measured: Exchange | None, classified: Exchange | None, checked: Exchange | None) -> str:
    if checked and not checked.data["passed"]:
        return f"REJECTED - failed: {', '.join(checked.data['failed'])}"
    claim = read_report(report)
    if classified:
        label = classified.data["label"]
        probability = Decimal(f"{classified.data['probability']:.2f}")
        close = claim.probability is not None and abs(claim.probability - probability) <= TOLERANCE
        return _rerun_verdict(claim.label == label and close, f"{label}, {probability}")
    if measured and not measured.data["usable"]:
        return _rerun_verdict(not claim.labels, "the slide is unusable")
    if checked:
        return "CONFIRMED - the report matches its files"
    return "CONFIRMED - the slide is usable" if measured else "CONFIRMED - the report reads well"


def _rerun_verdict(agrees: bool, found: str) -> str:
    opening = "CONFIRMED - independent re-run agrees" if agrees else "REJECTED - independent re-run disagrees"
    return f"{opening}: {found}"


def _next_analysis_step(conversation: Conversation) -> Reply | None:
    measured = conversation.last(ANALYZE)
    if not measured:
        return use(ANALYZE, **settings_in(conversation.prompt))
    if measured.data.get("usable") and not conversation.last(CLASSIFY):
        return use(CLASSIFY, measurement_file=measured.data["measurement_file"])
    return None


def _failure(conversation: Conversation) -> Exchange | None:
    return next((exchange for exchange in conversation.exchanges if exchange.is_error), None)


POLICIES: dict[str, Policy] = {"main": main, ANALYST: analyst, VERIFIER: verifier}
