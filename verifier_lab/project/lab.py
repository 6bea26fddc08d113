"""A lab that is a user's folder: `lab.toml`, `cases.jsonl`, agent files, and perhaps servers, scripts and a judge."""

import inspect
from collections.abc import Collection, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from msgspec import to_builtins
from msgspec.structs import replace

from verifier_lab.agents import relay
from verifier_lab.agents.claude_code import BUILTIN_TOOLS
from verifier_lab.agents.definition import AgentDefinition
from verifier_lab.agents.messages import Tool
from verifier_lab.agents.player import Player
from verifier_lab.agents.scenario import Scenario
from verifier_lab.errors import BadInput
from verifier_lab.labs.cases import Case, FixedWork
from verifier_lab.labs.lab import DEFAULT_SEED
from verifier_lab.labs.plain import SCENARIO, PlainLab
from verifier_lab.labs.score_sheet import ScoreSheet
from verifier_lab.labs.verifiers import Verifier, Versions
from verifier_lab.project.fixed_work import ProjectTests, facts_of
from verifier_lab.project.folder import Project
from verifier_lab.project.repository import apply_work, where_the_work_is
from verifier_lab.project.request import brief_for, main, request_for
from verifier_lab.project.saved_folders import saved_folder
from verifier_lab.project.scripts import JUDGE_FILE, SCRIPTS_FILE
from verifier_lab.project.workplace import ProjectCopy, copy_project


class FolderLab(PlainLab):
    @cached_property
    def project(self) -> Project:
        return Project(self.folder, self.manifest)

    def cases(self, seed: int = DEFAULT_SEED) -> Sequence[Case]:
        if not self.project.cases:
            raise BadInput(
                "This lab has no cases yet. Write some in cases.jsonl, or run: verifier-lab cases -- TEST COMMAND"
            )
        return self.project.cases

    def scenario(self, case: Case, verifier: Verifier) -> Scenario:
        if case.work:
            return self._review(case, case.work, verifier)
        about, project = self.manifest, self.project
        task = case.fill(about.request)
        checking = replace(verifier.definition, name=about.checker)
        agents = project.in_the_project(self.worker()), project.in_the_project(checking)
        tools = project.builtin_tools_of(agents)
        files = {**project.files, **case.files}
        fill = partial(copy_project, files)
        if "Bash" in tools and project.is_under_git:  # then an agent may ask git
            fill = partial(project.lay_out, base=None, files=case.files)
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
            workplace=ProjectCopy(
                fill=fill,
                originals=files,
                servers=project.servers,
                builtin_tools=tools,
                deny_rules=project.deny_rules,
                confinement=project.confinement,
            ),
            verifier=about.checker,
            settings=to_builtins(self._settings(case.id, verifier.name)),
            observe=partial(project.judge_work, case),
        )

    def tools(self) -> tuple[Tool, ...]:
        return self.project.tools()

    def runnable(self, definition: AgentDefinition, origin: str) -> AgentDefinition:
        for tool in definition.tools or ():
            if tool in BUILTIN_TOOLS and tool not in self.manifest.tools:
                mend = "To allow it, list it in lab.toml."
                raise BadInput(f"{origin}: `{tool}` is one of Claude Code's own tools. {mend}")
        return super().runnable(definition, origin)

    @cached_property
    def versions(self) -> Versions:
        return Versions(self, saved_in=saved_folder(self.folder, self.name))

    @cached_property
    def score_sheet(self) -> ScoreSheet:
        return FolderSheet(self)

    def starts(self) -> list[str]:
        return self.project.starts()

    def fingerprint(self, case: Case) -> object:
        """Files count by their content."""
        made_by = [Path(inspect.getfile(type(self)))] if self.manifest.code else []
        worker = None if case.work else self.worker()
        return self.project.fingerprint(case), worker, *(path.read_text("utf-8") for path in made_by)

    def _has_cases(self) -> bool:
        return bool(self.manifest.code or self.project.cases)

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

        files = {**project.files, **case.files} if not (work.base or patch) else None

        def fill(folder: Path) -> None:
            if files is not None:
                copy_project(files, folder)
                return
            project.lay_out(folder, work.base, case.files)
            if patch:
                apply_work(folder, patch, work.task, commit=not about.uncommitted)

        scripts = {"main": partial(relay.pass_it_on, about.checker), about.checker: script}
        return Scenario(
            name=SCENARIO,
            request=relay.ASK.format(about.checker) + brief_for(about, work.task, work.report, *told),
            agents=(agent,),
            policies={name: each for name, each in scripts.items() if each},
            workplace=ProjectCopy(
                fill=fill,
                originals=files,
                servers=() if verifier.is_code else project.servers,
                builtin_tools=tools,
                deny_rules=() if verifier.is_code else project.deny_rules,  # the tests are the user's own command
                confinement=project.confinement,
            ),
            verifier=about.checker,
            settings=to_builtins(self._settings(case.id, verifier.name)),
            observe=lambda *_: facts_of(work, patch),
        )


class FolderSheet(ScoreSheet):
    lab: FolderLab

    def gate(self, cases: Sequence[Case]) -> Verifier | None:
        """The project's tests, if they can judge these cases."""
        command = self.lab.manifest.test
        has_patches = all(case.work and case.work.patch for case in cases)
        return ProjectTests.of(command) if command and has_patches else None

    def scripts_play_verifiers(self) -> bool:
        return "checker" in self.lab.project.scripts.roles()

    def require_a_truth(self, case: Case) -> None:
        has_a_judge = self.lab.manifest.code or JUDGE_FILE in self.lab.project.own_code()
        if case.truth is None and not case.work and not has_a_judge:
            raise BadInput(f"Case {case.id} cannot be scored: give it a `truth` in cases.jsonl, or write a judge.py.")

    def about(self, player: Player, verifiers: Collection[str]) -> dict[str, Any]:
        if player.uses_a_model or SCRIPTS_FILE not in self.lab.project.own_code():
            return super().about(player, verifiers)
        return {"assumptions": {"scripts": f"The agents do what {SCRIPTS_FILE} says."}}
