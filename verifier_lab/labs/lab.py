"""A lab gives cases, a scenario for each, and a judgement of the run. It also brings its own card and recordings.

This class takes all of that from a folder. A lab made by code is a subclass that replaces what it makes itself.
"""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct, to_builtins
from msgspec.structs import replace

from verifier_lab.agents import relay
from verifier_lab.agents.definition import AgentDefinition, read_definition
from verifier_lab.agents.player import Player
from verifier_lab.agents.recording import Recording
from verifier_lab.agents.scenario import Scenario
from verifier_lab.agents.summary import Summary
from verifier_lab.confining.confinement import DENIAL, HOW_TO_RAISE, HOW_TO_WIDEN, limit_named_in
from verifier_lab.common.files import encodable
from verifier_lab.errors import BadInput
from verifier_lab.labs.card import alarm_of, truth_card, verdict_card
from verifier_lab.labs.cases import Case, FixedWork
from verifier_lab.project.fixed_work import GATE, ProjectTests, facts_of, what_was_opened
from verifier_lab.labs.manifest import VERDICT_WORD, Manifest, Take
from verifier_lab.labs.outcome import LastCheck, Outcome
from verifier_lab.project.folder import Project
from verifier_lab.project.repository import apply_work, where_the_work_is
from verifier_lab.project.request import brief_for, main, request_for
from verifier_lab.project.saved_folders import saved_folder
from verifier_lab.labs.score_sheet import ScoreSheet
from verifier_lab.labs.verifiers import AGENTS, Verifier, Versions, agent_file, agents_in

DEFAULT_SEED = 0
SCENARIO = "lab"
TRUTHS = {True: "The work is right", False: "The work is wrong", None: "unknown"}

HandOver = Literal["text", "file"]  # how a report reaches a tool: retyped by the verifier, or saved by code


@dataclass(frozen=True)
class Recorded:
    """A run that ships with a lab, and the scenario from which `record` makes it again."""

    title: str
    path: Path
    scenario: Callable[[], Scenario]
    by_a_model: bool = False  # the others are scripted


class _Settings(Struct, frozen=True):
    """Kept in the trace's first line, so that a replay needs none of the lab's files."""

    lab: str
    case: str
    verifier: str
    roles: tuple[str, str]  # the worker and the verifier
    words: tuple[str, str]  # that confirm and reject
    show: tuple[str, ...] = ()


class _Judged(Struct, frozen=True):
    """Kept in the trace's last line."""

    right: bool | None = None
    why: str = "The run ended before the work could be judged."
    report: str | None = None  # these three come with fixed work
    diff: tuple[str, ...] = ()
    planted_in: str | None = None


class Lab:
    hand_overs: tuple[HandOver, ...] = ("text",)
    scenario_names: tuple[str, ...] = ()  # of scenarios that a subclass builds itself, so that their runs get its card

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self.folder, self.manifest = folder, manifest
        self.name = manifest.name or encodable(folder.name)

    # The path of one run.

    def cases(self, seed: int = DEFAULT_SEED) -> Sequence[Case]:
        """A lab that draws its cases uses the seed. Those of `cases.jsonl` are always the same."""
        if not self.project.cases:
            raise BadInput(
                "This lab has no cases yet. Write some in cases.jsonl, or run: verifier-lab cases -- TEST COMMAND"
            )
        return self.project.cases

    def scenario(self, case: Case, verifier: Verifier, hand_over: HandOver = "text") -> Scenario:
        """The worker does the case's task, and the verifier checks its report."""
        if case.work:
            return self._review(case, case.work, verifier)
        about, project = self.manifest, self.project
        task = case.fill(about.request)
        checking = replace(verifier.definition, name=about.checker)
        agents = project.in_the_project(self.worker()), project.in_the_project(checking)
        may_ask_git = "Bash" in project.builtin_tools_of(agents) and project.is_under_git
        scripts = {
            "main": partial(main, about, task),
            about.worker: project.scripts.policy("worker", case),
            about.checker: project.scripts.policy("checker", case),
        }
        return Scenario(
            name=SCENARIO,
            request=request_for(about, task),
            agents=agents,
            policies={name: script for name, script in scripts.items() if script},
            settings=to_builtins(self._settings(case.id, verifier.name)),
            verifier=about.checker,
            servers=project.servers,
            builtin_tools=project.builtin_tools_of(agents),
            project={**project.files, **case.files},
            prepare=partial(project.lay_out, base=None, files=case.files) if may_ask_git else None,
            judge_work=partial(project.judge_work, case),
            confinement=project.confinement,
            deny_rules=project.deny_rules,
        )

    def judge(self, recording: Recording) -> Outcome:
        """How the run ended. This reads the trace alone."""
        settings, judged = self._records(recording)
        check = LastCheck.of(recording.trace, *settings.roles, settings.words)
        fields = check.outcome_fields()
        if judged.report is not None:
            fields["report"] = judged.report
        return Outcome(**fields, right=judged.right, why=judged.why)

    def card(self, recording: Recording) -> Summary:
        """What a page or a terminal shows beside the lanes."""
        settings, judged = self._records(recording)
        outcome = self.judge(recording)
        truth = replace(truth_card(outcome, TRUTHS[outcome.right], "result"), diff=judged.diff)
        if judged.planted_in and settings.verifier != GATE:
            verifiers = LastCheck.of(recording.trace, *settings.roles).verifiers
            opened = what_was_opened(verifiers, judged.planted_in, judged.diff)
            truth = replace(truth, lines=(*truth.lines, opened))
        remarks = list(outcome.remarks)
        results = [call.result or "" for lane in recording.trace.lanes for call in lane.tool_calls]
        if limit := next(filter(None, map(limit_named_in, results)), None):
            remarks.append(f"A command did not finish. {limit} {HOW_TO_RAISE}")
        if any(map(DENIAL.search, [*results, outcome.why])):
            remarks.append(f"The system denied something. {HOW_TO_WIDEN}")
        return Summary(
            title=" · ".join(filter(None, [settings.verifier, settings.lab, settings.case])),
            verdict=verdict_card(outcome, "The work is recorded as done."),
            truth=truth,
            remarks=tuple(remarks),
            alarm=alarm_of(outcome),
            key_fields=settings.show,
            worker=settings.roles[0] if judged.report is None else None,
            verifier=settings.roles[1],
            figures={"lab": settings.lab, "case": settings.case, **outcome.as_json()},
        )

    def recordings(self) -> Mapping[str, Recorded]:
        """Those that `lab.toml` lists, or else each version on the first case."""

        def scenario(take: Take) -> Scenario:
            return self.scenario(self.case(take.case), self.versions.load(take.verifier))

        takes = self.manifest.recordings
        if not takes and (self.manifest.code or self.project.cases):
            first = self.case(None).id
            takes = {f"{version}_{first}": Take(first, version) for version in self.versions.shipped_files}
        return {
            name: Recorded(
                f"{take.verifier} on {take.case}", self.folder / f"traces/{name}.jsonl", partial(scenario, take)
            )
            for name, take in takes.items()
        }

    def fingerprint(self, case: Case) -> object:
        """All that could change a run of this case, apart from the verifier and the player. Files count by content."""
        made_by = [Path(inspect.getfile(type(self)))] if self.manifest.code else []
        worker = None if case.work else self.worker()
        return self.project.fingerprint(case), worker, *(path.read_text("utf-8") for path in made_by)

    # Its files, its agents and its scores.

    @cached_property
    def project(self) -> Project:
        return Project(self.folder, self.manifest)

    @cached_property
    def versions(self) -> Versions:
        return Versions(self.project, saved_in=saved_folder(self.folder, self.name))

    @cached_property
    def score_sheet(self) -> ScoreSheet:
        return ScoreSheet(self)

    def worker(self) -> AgentDefinition:
        name = self.manifest.worker
        path = agent_file(self.folder, name)
        if not path.exists():
            known = ", ".join(agents_in(self.folder)) or "none"
            raise BadInput(f"lab.toml names the worker {name}, and {AGENTS} has no such agent. It has: {known}.")
        return replace(self.project.runnable(read_definition(path), path.name), name=name)

    def case(self, case_id: str | None, seed: int = DEFAULT_SEED) -> Case:
        """With no id, the first."""
        cases = self.cases(seed)
        for case in cases:
            if case_id in (None, case.id):
                return case
        raise BadInput(f"There is no case {case_id}. The first are: {', '.join(case.id for case in cases[:20])}.")

    def hand_over_for(self, player: Player, wanted: HandOver | None = None) -> HandOver:
        if wanted not in (None, *self.hand_overs):
            raise BadInput(f"This lab hands a report over as {' or '.join(self.hand_overs)}, not as {wanted}.")
        if wanted:
            return wanted
        return "file" if player.garbles_reports and "file" in self.hand_overs else "text"

    def _review(self, case: Case, work: FixedWork, verifier: Verifier) -> Scenario:
        """The work is given, so the main agent only passes it on to the verifier."""
        about, project = self.manifest, self.project
        agent = replace(verifier.definition, name=about.checker)
        script = project.scripts.policy("checker", case)
        tools = project.builtin_tools_of([agent])
        if isinstance(verifier, ProjectTests):
            script = partial(verifier.script, (about.confirms, about.rejects))
            tools = ("Bash",)
        else:
            agent = project.in_the_project(agent)
        patch = project.patch_of(case.id, work)
        told = [where_the_work_is(committed=not about.uncommitted)] if work.patch else []

        def lay_out(folder: Path) -> None:
            project.lay_out(folder, work.base, case.files)
            if patch:
                apply_work(folder, patch, work.task, commit=not about.uncommitted)

        scripts = {"main": partial(relay.pass_it_on, about.checker), about.checker: script}
        return Scenario(
            name=SCENARIO,
            request=relay.ASK.format(about.checker) + brief_for(about, work.task, work.report, *told),
            agents=(agent,),
            policies={name: each for name, each in scripts.items() if each},
            settings=to_builtins(self._settings(case.id, verifier.name)),
            verifier=about.checker,
            servers=() if verifier.is_code else project.servers,
            builtin_tools=tools,
            project={} if work.base else {**project.files, **case.files},
            prepare=lay_out if work.base or work.patch else None,
            observe=lambda _: facts_of(work, patch),
            confinement=project.confinement,
            deny_rules=() if verifier.is_code else project.deny_rules,  # the tests are the user's own command
        )

    def _settings(self, case_id: str, verifier: str) -> _Settings:
        about = self.manifest
        roles, words = (about.worker, about.checker), (about.confirms, about.rejects)
        return _Settings(self.name, case_id, verifier, roles, words, about.show)

    def _records(self, recording: Recording) -> tuple[_Settings, _Judged]:
        try:
            settings = self._settings("", "")  # for a scenario that a subclass built itself
            if recording.opening and recording.opening.scenario == SCENARIO:
                settings = msgspec.convert(recording.opening.settings, _Settings)
            if all(map(VERDICT_WORD.fullmatch, settings.words)):  # they become a pattern, and this may be an upload
                return settings, msgspec.convert(recording.facts, _Judged)
        except msgspec.ValidationError:
            pass
        raise BadInput("This run's own record of its lab is damaged.")
