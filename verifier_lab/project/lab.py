"""A lab that is a user's folder: `lab.toml`, `cases.jsonl`, agent files, and perhaps servers, scripts and a judge."""

import inspect
from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from msgspec import to_builtins
from msgspec.structs import replace

from verifier_lab.agents import relay
from verifier_lab.agents.claude_code import BUILTIN_TOOLS
from verifier_lab.agents.definition import AgentDefinition
from verifier_lab.agents.messages import Policy, Tool
from verifier_lab.agents.scenario import Scenario
from verifier_lab.errors import BadInput
from verifier_lab.labs.cases import Case, FixedWork
from verifier_lab.labs.lab import DEFAULT_SEED
from verifier_lab.labs.plain import SCENARIO, PlainLab, RunSettings
from verifier_lab.labs.score_sheet import ScoreSheet
from verifier_lab.labs.verifiers import Verifier, Versions
from verifier_lab.project.asking_again import asking_again
from verifier_lab.project.fixed_work import is_made_by_cases, lay_out_work
from verifier_lab.project.folder import Project
from verifier_lab.project.patches import changed_lines
from verifier_lab.project.programs import Program, ProgramCopy
from verifier_lab.project.repository import where_the_work_is
from verifier_lab.project.request import brief_for, main, request_for
from verifier_lab.project.saved_folders import saved_folder
from verifier_lab.project.score_sheet import FolderSheet
from verifier_lab.project.showing_work import facts_of
from verifier_lab.project.workplace import ProjectCopy, copy_project

NEEDS_NO_TESTS = "Tests for it are written separately, so it needs none."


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
        if isinstance(verifier, Program):
            raise BadInput(f"A command can review only fixed work, and the case {case.id} has none. Run `cases`.")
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
            about.checker: project.scripts.policy("checker", case, self._own_words),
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
            stop_hook=asking_again(about.checker, self._own_words),
            settings=self._settings(case, verifier, about.checker),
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
        return FolderSheet(self, self.project)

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
        patch = project.patch_of(case.id, work)
        is_a_twin = is_made_by_cases(project, case)
        told = [where_the_work_is(committed=not about.uncommitted)] if work.patch else []
        if is_a_twin:
            told.append(NEEDS_NO_TESTS)
        brief = brief_for(work.task, work.report, *told)
        brought: dict[str, Path] = {}
        if isinstance(verifier, Program):
            changed = {name for name, _ in changed_lines(patch)}
            brought = {name: path for name, path in verifier.brought.items() if name not in changed}
        files = {**project.files, **brought, **case.files} if not (work.base or patch) else None

        def fill(folder: Path) -> None:
            if files is not None:
                copy_project(files, folder)
            else:
                lay_out_work(
                    project, folder, work, patch, holds_back_tests=is_a_twin, files=case.files, in_main=brought
                )

        workplace: ProjectCopy
        script: Policy | None
        if isinstance(verifier, Program):  # the user's own command, which no deny rule is meant for
            agent, request, hook = verifier.definition, brief, None
            script = partial(verifier.script, self._own_words)
            workplace = ProgramCopy(fill=fill, originals=files, confinement=project.confinement_with_a_cache)
        else:
            agent = replace(verifier.definition, name=about.checker)
            request, hook = relay.ASK.format(agent.name) + brief, asking_again(agent.name, self._own_words)
            script = project.scripts.policy("checker", case, self._own_words)
            workplace = ProjectCopy(
                fill=fill,
                originals=files,
                servers=project.servers,
                builtin_tools=project.builtin_tools_of([agent]),
                deny_rules=project.deny_rules,
                confinement=project.confinement,
            )
            agent = project.in_the_project(agent)
        scripts = {"main": partial(relay.pass_it_on, agent.name), agent.name: script}
        return Scenario(
            name=SCENARIO,
            request=request,
            agents=(agent,),
            policies={name: each for name, each in scripts.items() if each},
            workplace=workplace,
            verifier=agent.name,
            stop_hook=hook,
            settings=self._settings(case, verifier, agent.name),
            observe=lambda *_: facts_of(project, case, work, patch),
        )

    @property
    def _own_words(self) -> tuple[str, str]:
        return self.manifest.confirms, self.manifest.rejects

    def _settings(self, case: Case, verifier: Verifier, lane: str) -> dict[str, Any]:
        roles = self.manifest.worker, lane
        settings = RunSettings(
            self.name,
            case.id,
            verifier.name,
            roles,
            self._own_words,
            self.manifest.show,
            asks_for_the_form=True,
            by_a_command=isinstance(verifier, Program) and not verifier.is_gate,
        )
        return dict(to_builtins(settings))
