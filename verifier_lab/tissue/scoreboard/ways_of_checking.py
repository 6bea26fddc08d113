"""The scoreboard's ways of checking an analyst, and the scenario of each on a case."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from verifier_lab.agents.definition import AgentDefinition
from verifier_lab.agents.messages import Policy
from verifier_lab.agents.scenario import Scenario
from verifier_lab.common.files import encodable
from verifier_lab.errors import BadInput
from verifier_lab.labs.cases import Case
from verifier_lab.labs.verifiers import Verifier
from verifier_lab.tissue import names
from verifier_lab.tissue.checks import Check
from verifier_lab.tissue.extra_checks import load_checks
from verifier_lab.tissue.hand_over import HandOver
from verifier_lab.tissue.measurement import DEFAULT_MAGNIFICATION, DEFAULT_THRESHOLD
from verifier_lab.tissue.names import ANALYST, ANALYZE, CLASSIFY
from verifier_lab.tissue.request import NOTHING, arguments_for, settings_line
from verifier_lab.tissue.scenario import Slide, verification
from verifier_lab.tissue.scoreboard import policies
from verifier_lab.tissue.scoreboard.cases import SlideCase
from verifier_lab.tissue.scoreboard.drawn import image_of
from verifier_lab.tissue.scoreboard.slips import Slip

NO_CHECK = "{} holds no check: define a function of (report, evidence) with no _ before its name."


READER = AgentDefinition(
    names.READER,
    "Checks a report against the transcript of the work behind it.",
    "Say whether the report's label, probability and caveat follow from the transcript.\n"
    "Reply with one line: `CONFIRMED - <why>` or `REJECTED - <why>`.",
    tools=(),
)
REFEREE = AgentDefinition(
    names.REFEREE,
    "Settles a disagreement between two analysts. Give it both reports, the slide and the settings.",
    "Redo the analysis, then side with the report that matches your own results.\n"
    "Reply with one line: `UPHELD - report <number>` or `REJECTED - neither report matches`.",
    tools=(ANALYZE, CLASSIFY),
)
# For each way of checking that has no verifier: its main agent, what that is asked to do, and who helps the analyst.
DESIGNS: dict[str, tuple[Policy, str, tuple[AgentDefinition, ...]]] = {
    "none": (policies.trust, "Record its report unchecked.", ()),
    "self_check": (policies.trust, f"Tell it: {policies.CHECK_YOURSELF} Record its report.", ()),
    "transcript_reader": (
        policies.ask_the_reader,
        f"Tell it: {policies.SHOW_YOUR_WORK} Record the report if the {READER.name} subagent confirms it.",
        (READER,),
    ),
    "vote": (
        policies.hold_a_vote,
        "Start three of them in parallel. Record a report if most give its label, probability and caveat.",
        (),
    ),
    "referee": (
        policies.call_a_referee,
        f"Start two of them in parallel. Only if their reports differ, have the {REFEREE.name} subagent choose.",
        (REFEREE,),
    ),
}
CLOSING = f"Call no other tool yourself. End with `Recorded: report <number>` or `{NOTHING}`."


@dataclass(frozen=True)
class Design(Verifier):
    """One of `DESIGNS`, which takes a verifier's place in a score."""


@dataclass(frozen=True)
class WithChecks(Verifier):
    """A verifier with the five checks and these alone, whatever is switched on in checks/."""

    load: Callable[[], tuple[Check, ...]] = tuple


def with_check_file(verifier: Verifier, path: Path) -> Verifier:
    if not load_checks(path):
        raise BadInput(NO_CHECK.format(path.name))
    name = f"{verifier.name}+{encodable(path.stem)}"
    return WithChecks(name, verifier.text, verifier.definition, path, partial(load_checks, path))


def on_case(
    case: Case, analyst: AgentDefinition, verifier: Verifier, hand_over: HandOver = "text", *, pixels: bool = True
) -> Scenario:
    drawn: SlideCase = case.truth
    slide = Slide(drawn.slide.path, image_of(drawn.slide) if pixels else b"", drawn.slide.truth)
    scenario = _on_slide(slide, drawn.slips, analyst, verifier, hand_over)
    return replace(scenario, settings={**scenario.settings, "case": case.id})


def _on_slide(
    slide: Slide, slips: Sequence[Slip | None], analyst: AgentDefinition, verifier: Verifier, hand_over: HandOver
) -> Scenario:
    usual = verification(slide, verifier, hand_over=hand_over, analyst=analyst)
    scripts = {**usual.policies, ANALYST: policies.analyst_with(slips)}
    if not isinstance(verifier, Design):
        return replace(usual, policies=scripts)
    main, plan, helpers = DESIGNS[verifier.name]
    settings = settings_line(arguments_for(slide.path, DEFAULT_MAGNIFICATION, DEFAULT_THRESHOLD))
    return replace(
        usual,
        request=f"Use the {ANALYST} subagent to analyze this slide.{settings}\n{plan}\n{CLOSING}",
        agents=(analyst, *helpers),
        policies=scripts | {"main": main, READER.name: policies.reader, REFEREE.name: policies.referee},
        verifier=None,
    )
