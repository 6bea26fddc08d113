"""The tissue lab's score sheet: every way of checking has a row, and scripts play in memory."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from msgspec import structs

from verifier_lab.agents.definition import AgentDefinition
from verifier_lab.agents.player import Player
from verifier_lab.agents.scenario import Scenario
from verifier_lab.agents.toolbox import Toolbox
from verifier_lab.common.course import course_file
from verifier_lab.errors import BadInput
from verifier_lab.labs import Case
from verifier_lab.labs.score_sheet import ScoreSheet
from verifier_lab.labs.verifiers import Verifier
from verifier_lab.tissue.checks import Check
from verifier_lab.tissue.classifier import Classifier, load_model
from verifier_lab.tissue.data_files import data_version
from verifier_lab.tissue.extra_checks import course_checks, example_checks
from verifier_lab.tissue.names import CHECK, FLAG_RULE, TOOLS
from verifier_lab.tissue.scoreboard import words
from verifier_lab.tissue.scoreboard.drawn import as_png
from verifier_lab.tissue.scoreboard.stored_tools import StoredTools
from verifier_lab.tissue.scoreboard.ways_of_checking import DESIGNS, Design, WithChecks, on_case
from verifier_lab.tissue.scoreboard.words import EXAMPLE, RETYPED, WAYS_OF_CHECKING

WITH_RULE_FILE = "docs/verifier_versions/v1_with_rule.md"


@dataclass(frozen=True)
class InMemory:
    """Only what a script reads is compared, so rewording a verifier needs no new score."""

    what_scripts_read: object
    checks: tuple[Check, ...]  # beside the five
    classifier: Classifier = field(compare=False)
    analyst: AgentDefinition = field(compare=False)
    verifier: Verifier = field(compare=False)

    def __call__(self, case: Case) -> tuple[Scenario, Toolbox]:
        scenario = on_case(case, self.analyst, self.verifier, pixels=False)
        return scenario, StoredTools(case.truth.slide, self.classifier, self.checks).toolbox()


class TissueSheet(ScoreSheet):
    wrong_means = "A finding is wrong if its label is untrue, or if it misstates what the tools said."
    kind_titles = words.KIND_TITLES
    verifier_titles = words.TITLES
    verifier_notes = WAYS_OF_CHECKING | {
        EXAMPLE: "v2 with a sixth check on new evidence: a dark band across the slide."
    }
    first_scored = ("none", "v1", "v1_with_rule", "v2")

    def kinds(self) -> dict[str, str]:
        return words.KINDS

    def stock_verifiers(self) -> dict[str, Verifier]:
        found = self.lab.versions.shipped()
        for name in DESIGNS:
            found[name] = Design(name, "", AgentDefinition(name, WAYS_OF_CHECKING[name], "", tools=()))
        with suppress(BadInput):  # one broken file must not take the others' rows away
            ruled = self.lab.versions.read(course_file(WITH_RULE_FILE))
            # In a course folder from an earlier release, the file has no `scripted_rule:` line.
            definition = structs.replace(ruled.definition, scripted_rule=FLAG_RULE)
            found["v1_with_rule"] = replace(ruled, definition=definition)
        if "v2" in found:
            found[EXAMPLE] = WithChecks(EXAMPLE, found["v2"].text, found["v2"].definition, load=example_checks)
        return {name: found[name] for name in (*WAYS_OF_CHECKING, *found) if name in found}

    def shortcut(self, verifier: Verifier) -> InMemory | None:
        if self.lab.options["hand_over"] == "file":  # which needs a folder
            return None
        analyst = self.lab.worker()
        tools = _usual_tools(verifier.definition)
        checks: tuple[Check, ...] = ()
        if CHECK in tools:
            checks = verifier.load() if isinstance(verifier, WithChecks) else course_checks(also=verifier.checks)
        design = verifier.name if isinstance(verifier, Design) else None
        read = design, tools, verifier.definition.scripted_rule, _usual_tools(analyst), data_version()
        return InMemory(read, checks, load_model(), analyst, replace(verifier, checks=None))

    def remark(self) -> str:
        return RETYPED if self.lab.options["hand_over"] == "text" else ""

    def about(self, player: Player, verifiers: Collection[str]) -> dict[str, Any]:
        checks = [check.__name__ for check in course_checks()]
        return {"assumptions": words.assumptions_for(player.plays, verifiers), "extra_checks": checks}

    def picture(self, case: Case) -> bytes:
        return as_png(case.truth.slide)


def _usual_tools(agent: AgentDefinition) -> tuple[str, ...]:
    return tuple(tool for tool in TOOLS if agent.tools is None or tool in agent.tools)
