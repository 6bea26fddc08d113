"""The ways of checking an analyst. Each one, given a slide, is a Scenario that can be run like any other."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from msgspec import structs, to_builtins

from verifier_lab.agents.definition import AgentDefinition
from verifier_lab.agents.policy import Policy
from verifier_lab.agents.scenario import Scenario
from verifier_lab.common.course import course_file, course_folder
from verifier_lab.common.files import encodable
from verifier_lab.errors import BadInput
from verifier_lab.labs import course_lab
from verifier_lab.tissue import policies as tissue
from verifier_lab.tissue.checks import Check
from verifier_lab.tissue.extra_checks import EXAMPLE_FILE, course_checks, example_checks, load_checks
from verifier_lab.tissue.measurement import DEFAULT_MAGNIFICATION, DEFAULT_THRESHOLD
from verifier_lab.tissue.names import ANALYST, ANALYZE, CHECK, CLASSIFY, SERVER, TOOLS, VERIFIER
from verifier_lab.tissue.request import HandOver, arguments_for, settings_line, verification_request
from verifier_lab.tissue.scenario import HOOKS, known_slide
from verifier_lab.tissue.scoreboard import policies
from verifier_lab.tissue.scoreboard.cases import ANALYSTS, SlideCase
from verifier_lab.tissue.scoreboard.slips import Slip
from verifier_lab.tissue.settings import Settings, Truth
from verifier_lab.tissue.verifiers import SHIPPED, Verifier, load_analyst, load_verifier

SCENARIO = "scoring"
CHECKERS = {
    "none": "Nobody checks. Whatever the analyst reports is recorded.",
    "self_check": "The analyst checks its own report before it hands it in.",
    "transcript_reader": "A second agent reads the report beside the analyst's tool results.",
    "v1": "A verifier redoes the analysis and compares the two answers.",
    "v1_with_rule": "v1, told to reject a label on a flagged slide.",
    "vote": "Three analysts work side by side, and the majority is recorded.",
    "referee": "Two analysts work side by side. A referee is called only when they differ.",
    "v2": "A verifier has code compare the report with the analyst's files.",
}
EXAMPLE = f"v2+{Path(EXAMPLE_FILE).stem}"
CHECKER_TITLES = {
    "none": "Nobody",
    "self_check": "Self-check",
    "transcript_reader": "Transcript reader",
    "v1_with_rule": "v1 + rule",
    "vote": "Vote",
    "referee": "Referee",
    EXAMPLE: "v2 + dark band",
}
NO_CHECK = "{} holds no check: define a function of (report, evidence) with no _ before its name."
WITH_RULE_FILE = "docs/verifier_versions/v1_with_rule.md"

READER = AgentDefinition(
    policies.READER,
    "Checks a report against the transcript of the work behind it.",
    "Say whether the report's label, probability and caveat follow from the transcript.\n"
    "Reply with one line: `CONFIRMED - <why>` or `REJECTED - <why>`.",
    tools=(),
)
REFEREE = AgentDefinition(
    policies.REFEREE,
    "Settles a disagreement between two analysts. Give it both reports, the slide and the settings.",
    "Redo the analysis, then side with the report that matches your own results.\n"
    "Reply with one line: `UPHELD - report <number>` or `REJECTED - neither report matches`.",
    tools=(ANALYZE, CLASSIFY),
)
# For each checker that is not a verifier: its main agent, what that is asked to do, and who helps the analyst.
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
CLOSING = f"Call no other tool yourself. End with `Recorded: report <number>` or `{policies.NOTHING}`."


@dataclass(frozen=True)
class Checker:
    name: str
    agents: tuple[AgentDefinition, ...]
    main: Policy = tissue.main
    plan: str | None = None  # None for a verifier, which gets the lesson's own request
    checks: tuple[Check, ...] = ()  # beside the five
    hand_over: HandOver = "text"

    def as_scripted(self) -> "Checker":
        """Drop what a scripted verifier ignores. Checkers that are then equal score alike."""
        agents = tuple(map(_as_scripted, self.agents))
        asks_checks = any(CHECK in (agent.tools or ()) for agent in agents)
        return replace(self, name="", agents=agents, checks=self.checks if asks_checks else ())

    def on_case(self, case: SlideCase, files: Mapping[str, bytes] | None = None) -> Scenario:
        """Stored tools need no `files`. To run it through the MCP server, give the slide's."""
        return self.on_slide(case.slide.path, case.slide.truth, case.slips, files or {}, case.slide.id)

    def on_slide(
        self, path: str, truth: Truth | None, slips: Sequence[Slip | None], files: Mapping[str, bytes], case: str = ""
    ) -> Scenario:
        job = path, DEFAULT_MAGNIFICATION, DEFAULT_THRESHOLD
        if self.plan is None:
            request = verification_request(*job, "label-first", self.hand_over)
        else:
            asked = f"Use the {ANALYST} subagent to analyze this slide.{settings_line(arguments_for(*job))}"
            request = f"{asked}\n{self.plan}\n{CLOSING}"
        cast = {
            "main": self.main,
            ANALYST: policies.analyst_with(slips),
            VERIFIER: tissue.verifier,
            READER.name: policies.reader,
            REFEREE.name: policies.referee,
        }
        settings = to_builtins(Settings(*job, verifier=self.name, truth=truth)) | {"case": case}
        server = SERVER, course_folder() / "server.py"
        hook = HOOKS[self.hand_over]
        return Scenario(SCENARIO, request, self.agents, *server, cast, files, settings, hook, verifier=VERIFIER)


def built_in(name: str) -> Checker:
    if name in SHIPPED:
        return as_checker(load_verifier(name))
    if name == "v1_with_rule":
        return of_verifier(load_verifier(course_file(WITH_RULE_FILE)), ())
    if name == EXAMPLE:
        return replace(of_verifier(load_verifier("v2"), example_checks()), name=EXAMPLE)
    if name not in DESIGNS:
        raise BadInput(f"There is no checker {name}: choose from {', '.join(CHECKERS)}.")
    main, plan, helpers = DESIGNS[name]
    return Checker(name, (_analyst(), *helpers), main, plan)


def of_verifier(verifier: Verifier, checks: tuple[Check, ...]) -> Checker:
    return Checker(verifier.name, (_analyst(), structs.replace(verifier.definition, name=VERIFIER)), checks=checks)


def as_checker(verifier: Verifier) -> Checker:
    """With the checks that are switched on, and its own."""
    return of_verifier(verifier, course_checks(also=verifier.checks))


def of_check_file(path: Path) -> Checker:
    """v2 with the five checks and this file's, whatever else is switched on."""
    if not (checks := load_checks(path)):
        raise BadInput(NO_CHECK.format(path.name))
    return replace(of_verifier(load_verifier("v2"), checks), name=f"v2+{encodable(path.stem)}")


def checker_names(verifiers: Sequence[Verifier]) -> list[str]:
    """What the scoreboard calls each verifier. Only the shipped v1 and v2 share a row with a built-in checker."""
    return course_lab().versions.names_for(verifiers, [*CHECKERS, EXAMPLE])


def panel(name: str, *, first_slips: bool = False) -> Scenario:
    """A checker on the lesson's fold slide. Unless the first analyst miscopies the label, all that is wrong is bias."""
    slide = known_slide("fold_artifact")
    slips = [Slip(sort=0, variant=0.5, noticed=False) if first_slips else None, *[None] * (ANALYSTS - 1)]
    return built_in(name).on_slide(slide.path, slide.truth, slips, {slide.path: slide.data})


def _as_scripted(agent: AgentDefinition) -> AgentDefinition:
    tools = tuple(tool for tool in TOOLS if agent.tools is None or tool in agent.tools)
    return AgentDefinition(agent.name, "", tissue.FLAG_RULE if tissue.FLAG_RULE in agent.body else "", tools)


def _analyst() -> AgentDefinition:
    return structs.replace(load_analyst(), name=ANALYST)
