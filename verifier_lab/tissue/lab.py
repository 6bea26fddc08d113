"""The tissue course as a lab. `lab.toml` in the course folder names this class, since its cases are drawn by code."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, cast

import msgspec

from verifier_lab.agents.cast import Cast, Plays
from verifier_lab.agents.claude_code import ClaudeCode
from verifier_lab.agents.definition import AgentDefinition, Remark, review, slips_in
from verifier_lab.agents.playing import Player
from verifier_lab.agents.policy import Call
from verifier_lab.agents.recording import Recording
from verifier_lab.agents.run_folder import run_folder
from verifier_lab.agents.runs import Run
from verifier_lab.agents.scenario import Scenario
from verifier_lab.agents.toolbox import Tool, open_toolbox, start_servers
from verifier_lab.errors import LabError
from verifier_lab.labs import Case, Lab
from verifier_lab.labs.judging import Assessment, spoken_verdict
from verifier_lab.labs.lab import DEFAULT_SEED, Recorded
from verifier_lab.labs.verifiers import Verifier
from verifier_lab.tissue.extra_checks import check_sources, course_checks
from verifier_lab.tissue.names import ANALYZE, CHECK, CLASSIFY, TOOLS
from verifier_lab.tissue.outcome import read_outcome
from verifier_lab.tissue.recorded import RECORDED
from verifier_lab.tissue.request import HandOver
from verifier_lab.tissue.scenario import known_slide, question
from verifier_lab.tissue.scoreboard.assumptions import SCRIPTED_ANALYST
from verifier_lab.tissue.scoreboard.cases import KIND_TITLES, KINDS, SlideCase, draw_cases
from verifier_lab.tissue.scoreboard.checkers import of_verifier
from verifier_lab.tissue.scoreboard.judging import judge
from verifier_lab.tissue.scoreboard.stored_tools import open_pool_tools
from verifier_lab.tissue.slides import known_slides

_tools_seen: dict[tuple[Path, int], tuple[Tool, ...]] = {}


class TissueLab(Lab):
    hand_overs = ("text", "file")
    kind_titles = KIND_TITLES

    def cases(self, seed: int = DEFAULT_SEED) -> Sequence[Case]:
        return [Case(drawn.slide.id, drawn.slide.kind, truth=drawn) for drawn in draw_cases(seed)]

    def kinds(self) -> dict[str, str]:
        return KINDS

    def scenario(self, case: Case, verifier: Verifier, hand_over: str = "text") -> Scenario:
        slide, scenario = case.truth.slide, _without_pixels(case.truth, verifier, hand_over)
        return replace(scenario, files={**scenario.files, slide.path: slide.file()})

    def recordings(self) -> Mapping[str, Recorded]:
        return RECORDED

    @property
    def saved_in(self) -> str:
        return "verifiers"

    def starts(self) -> list[str]:
        return []  # its code is the app's own

    def tools(self) -> tuple[Tool, ...]:
        server_file = self.folder / "server.py"
        if (key := (server_file, server_file.stat().st_mtime_ns if server_file.exists() else 0)) not in _tools_seen:
            with open_toolbox(server_file, self.folder) as toolbox:
                _tools_seen[key] = toolbox.described
        return _tools_seen[key]

    def runnable(self, definition: AgentDefinition, origin: str) -> AgentDefinition:
        """Asking the server imports the MCP SDK, which takes a second. The three usual tools need no asking."""
        is_usual = set(definition.tools or ()) <= set(TOOLS) and not definition.disallowed
        return definition if is_usual else super().runnable(definition, origin)

    def slips(self, definition: AgentDefinition) -> list[str]:
        unused = definition.checks and definition.tools is not None and CHECK not in definition.tools
        idle = [f"{definition.checks} is run by `check_report`, which is not on the `tools:` line."] * bool(unused)
        return slips_in(definition, TOOLS) + idle

    def review(self, definition: AgentDefinition) -> list[Remark]:
        remarks, tools = review(definition, self.tool_names()), set(definition.tools or ())
        if tools and tools <= {ANALYZE, CLASSIFY}:
            text = "These are the analyst's tools: this verifier can see only what the analyst saw."
            remarks.insert(0, Remark("warning", text))
        return sorted(remarks, key=lambda remark: remark.level != "error")

    def part_to_score(self) -> Plays:
        return "verifier"

    def run_to_score(self, case: Case, verifier: Verifier, player: Player, hand_over: str) -> Run:
        """Drawing a slide is slow, so its stored measurement serves wherever the three usual tools will do."""
        if isinstance(player, ClaudeCode) or not set(verifier.definition.tools or self.tool_names()) <= set(TOOLS):
            return Run.played_by(player, self.scenario(case, verifier, hand_over), save=False)
        tools = partial(open_pool_tools, case.truth.slide)
        return Run(_without_pixels(case.truth, verifier, hand_over), cast=player, tools=tools, save=False)

    def assess(self, case: Case, recording: Recording) -> Assessment:
        outcome, judgement = read_outcome(recording.trace), judge(recording.trace, case.truth.slide.truth.label)
        said = spoken_verdict(outcome.verifier_said or "")
        return Assessment(judgement, outcome.verdict, said, outcome.no_verdict_reason)

    def fingerprint(self, case: Case) -> bytes:
        return self._common_fingerprint + msgspec.json.encode(case.truth)

    def about_scores(self, player: Player) -> dict[str, Any]:
        is_scripted = player is None or (isinstance(player, Cast) and player.plays == "verifier")
        checks = [check.__name__ for check in course_checks()]
        return {"assumptions": SCRIPTED_ANALYST if is_scripted else {}, "extra_checks": checks}

    def check_files(self) -> str:
        return f"{len(known_slides())} slides, {len(self.cases())} cases"

    def check_tools(self) -> str:
        self.tools()  # in this process first, where an error has a name
        scenario = question(slide := known_slide("normal"))
        with run_folder(scenario) as folder, start_servers(scenario.all_servers, folder) as toolbox:
            if absent := [tool for tool in TOOLS if tool not in toolbox.names]:
                raise LabError(f"server.py does not offer {', '.join(absent)}.")
            if (answer := toolbox.call(Call(ANALYZE, {"slide": slide.path}))).is_error:
                raise LabError(answer.result)
            return f"server.py starts, offers {len(toolbox.names)} tools and measures a slide."

    @cached_property
    def _common_fingerprint(self) -> bytes:
        request = _without_pixels(draw_cases(DEFAULT_SEED)[0], self.versions.load("v1"), "file").request
        return msgspec.json.encode([self.worker(), self.tools(), request, check_sources()], order="sorted")


def _without_pixels(case: SlideCase, verifier: Verifier, hand_over: str) -> Scenario:
    checker = replace(of_verifier(verifier, ()), hand_over=cast(HandOver, hand_over))
    return checker.on_case(case, verifier.files())
