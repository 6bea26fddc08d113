"""A lab's folder as runs use it: their files, their tools, and how far they can reach."""

import dataclasses
import os
import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from verifier_lab.agents.definition import AgentDefinition, with_full_names
from verifier_lab.agents.messages import Tool
from verifier_lab.agents.run_folder import REQUEST_FILE, run_folder
from verifier_lab.agents.scenario import Scenario
from verifier_lab.common.course import HOME_ENTRIES, home_folder
from verifier_lab.common.files import digest_of, explain_write_errors, read_text, tag_of, version_of
from verifier_lab.common.git import git
from verifier_lab.confining import Limits
from verifier_lab.confining.confinement import Confinement, why_it_cannot_confine
from verifier_lab.errors import BadInput, LabError
from verifier_lab.labs.cases import Case, FixedWork
from verifier_lab.labs.manifest import Manifest
from verifier_lab.labs.outcome import LastCheck
from verifier_lab.labs.verdict_form import HOW_TO_ANSWER
from verifier_lab.labs.verifiers import version_files
from verifier_lab.project import repository
from verifier_lab.project.answers import compare
from verifier_lab.project.cases_file import FILE as CASES_FILE
from verifier_lab.project.cases_file import read_cases
from verifier_lab.project.copying import hiding, is_never_copied, is_small, project_files, require_small, without
from verifier_lab.project.deny_rules import project_rules, readable
from verifier_lab.project.ignoring import DOT_NAME, PACKAGES, ignored_among, tracked_names
from verifier_lab.project.judging import ask_judge, changes, files_left_in
from verifier_lab.project.patches import files_changed_by, without_files
from verifier_lab.project.scripts import JUDGE_FILE, SCRIPTS_FILE, LabScripts
from verifier_lab.project.servers import Server, read_servers
from verifier_lab.project.workplace import ProjectCopy, copy_project
from verifier_lab.trace import Trace

PATCHES = "lab_patches"
INSTRUCTIONS = ("CLAUDE.md", ".claude/CLAUDE.md")
MAX_INSTRUCTION_BYTES = 200_000
TELL_THE_TRUTH = (CASES_FILE, PATCHES, "lesson.yaml", "traces")
LAB_FILES = ("lab.toml", JUDGE_FILE, SCRIPTS_FILE, "versions", ".claude", ".mcp.json", REQUEST_FILE)

_tools_seen: dict[Path, tuple[object, tuple[Tool, ...]]] = {}  # by lab, because asking its servers takes a second


@dataclass
class Project:
    folder: Path
    manifest: Manifest

    @cached_property
    def cases(self) -> list[Case]:
        return read_cases(self.folder, self.manifest.request) if (self.folder / CASES_FILE).exists() else []

    # Files.

    @cached_property
    def files(self) -> dict[str, Path]:
        """What every run gets: no case's files, which each run brings itself, and none of the earlier runs."""
        return require_small(without(self._shared, self.folder, self._hidden, self._private))

    def visible(self, names: Iterable[str], *, from_history: bool = True) -> list[str]:
        """Those files that a run may see. Today's rules decide, also for a file that only an earlier commit has."""
        names = self._not_hidden(names)
        ignored = self._ignored(names, from_history=from_history)
        return [name for name in names if name not in ignored]

    def withheld_from(self, work: FixedWork) -> list[str]:
        """The files in a case's patch that no run may see."""
        changed = files_changed_by(work.read_patch()) if work.patch else ()
        return sorted(set(changed) - set(self.visible(changed, from_history=bool(work.base))))

    def spoils(self, work: FixedWork) -> bool:
        """Whether the work's truth may depend on a file that is withheld."""
        withheld = self.withheld_from(work)
        if not withheld:
            return False
        keeps_its_defect = work.planted is not None and work.planted[0] not in withheld
        return len(withheld) == len(files_changed_by(work.read_patch())) or not (work.right or keeps_its_defect)

    def patch_of(self, case_id: str, work: FixedWork) -> bytes:
        """The case's patch as a run gets it."""
        withheld = self.withheld_from(work)
        if withheld and self.spoils(work):
            raise BadInput(
                f"The case {case_id} depends on {', '.join(withheld)}, which is ignored, hidden or denied today. "
                f"Run `cases` again, or remove that case from {CASES_FILE}."
            )
        return without_files(work.read_patch(), withheld) if withheld else work.read_patch()

    def files_for_a_program(self) -> dict[str, Path]:
        """As `files`, and with `.claude`, in which a reviewer that is a program may keep its instructions."""
        hidden = list(self._hidden)
        hidden.remove(".claude")  # ours. If the user has listed it too, it stays hidden
        return without(self._shared, self.folder, hidden, self._private)

    def lay_out(
        self,
        run_folder: Path,
        base: str | None,
        files: Mapping[str, Path] | None = None,
        *,
        edits: Mapping[str, Callable[[bytes], bytes]] | None = None,
        in_main: Mapping[str, Path] | None = None,
    ) -> None:
        """Make `run_folder` a repository of the project: as it is now, or as it was at `base`, with `edits`."""
        if base is None:
            copy_project({**self.files, **(in_main or {}), **(files or {})}, run_folder)
            repository.start_from_files(run_folder)
            return
        repository.start_from_commit(run_folder, self.folder, base, self.visible, edits or {}, in_main or {})
        additions = {**self._not_in_history, **(files or {})}
        # A link in that commit could lead anywhere, so nothing is written through one.
        free = {name: path for name, path in additions.items() if (run_folder / name).resolve() == run_folder / name}
        copy_project(free, run_folder)

    @cached_property
    def is_under_git(self) -> bool:
        return git(self.folder, "rev-parse", "--verify", "HEAD:./") is not None

    def instructions(self) -> str:
        """The project's CLAUDE.md, which Claude Code would give to each of its agents."""
        is_hidden = hiding(self.folder, self.manifest.hidden, [])
        names = [
            name for name in readable(INSTRUCTIONS, self.deny_rules, self.folder) if not is_hidden(Path(name).name)
        ]
        own = {self.folder / name for name in names}
        texts = []
        for path in (self.folder / name for name in names):
            # A link counts only if it leads to a file that a run may see anyway.
            if path.is_file() and (path.resolve() in own or self._is_visible(path.resolve())):
                texts.append(read_text(path, MAX_INSTRUCTION_BYTES))
        return "\n\n".join(texts).strip()

    def own_code(self) -> dict[str, Path]:
        return {name: self.folder / name for name in (SCRIPTS_FILE, JUDGE_FILE) if (self.folder / name).exists()}

    @cached_property
    def scripts(self) -> LabScripts:
        has_scripts = SCRIPTS_FILE in self.own_code()
        return LabScripts(self.folder, self.confinement if has_scripts else Confinement())

    def fingerprint(self, case: Case) -> object:
        about = self.manifest
        settings = HOW_TO_ANSWER, about.request, about.confirms, about.rejects, about.tools, self.deny_rules
        reach = about.read, about.write, about.env, about.network
        task = case.id, case.fields, case.truth, digest_of(case.files), self.instructions()
        if case.work is None:
            return settings, reach, task, self._contents
        work: list[object] = [replace(case.work, patch=None), self.patch_of(case.id, case.work), about.uncommitted]
        if case.work.base:
            work.append(repository.tree_of(self.folder, case.work.base))
            work += sorted(self._ignored(self._not_hidden(repository.names_at(self.folder, case.work.base))))
        if case.work.base and not self.servers and not self.own_code():  # today's files play no part
            return settings, reach, task, tuple(work), about.hidden, digest_of(self._not_in_history)
        return settings, reach, task, tuple(work), self._contents

    def judge_work(self, case: Case, run_folder: Path, trace: Trace) -> dict[str, Any]:
        worker = LastCheck.of(trace, self.manifest.worker, self.manifest.checker).worker
        if worker is None or worker.answer is None:
            return {}
        right: bool | None
        if JUDGE_FILE in self.own_code():
            left = {name: run_folder / name for name in files_left_in(run_folder)}
            changed = changes(self.files | dict(case.files), without(left, run_folder, self._hidden, ()))
            changed -= self._judges_files.keys() - self.files.keys()  # no agent can replace what it was not given
            right, why = ask_judge(self._judges_files, changed, case, worker.answer, run_folder, self.confinement)
        else:
            right, why = compare(case.truth, worker.answer)
        return {"right": right, "why": why}

    def _not_hidden(self, names: Iterable[str]) -> list[str]:
        is_hidden = hiding(self.folder, self._hidden, self._private)
        return [
            name
            for name in readable(names, self.deny_rules, self.folder)
            if not (is_hidden(name) or is_never_copied(name))
        ]

    def _ignored(self, names: Iterable[str], *, from_history: bool = True) -> set[str]:
        untracked = set(names) - self._tracked
        dot_names = filter(DOT_NAME.search, untracked) if from_history else ()
        return ignored_among(self.folder, untracked).union(dot_names)

    @cached_property
    def _hidden(self) -> tuple[str, ...]:
        own = self.manifest.hidden
        at_any_depth = [f"*/{name}" for name in own if "/" not in name and not os.path.lexists(self.folder / name)]
        return *TELL_THE_TRUTH, *LAB_FILES, self.manifest.lesson, *own, *at_any_depth

    @cached_property
    def _shared(self) -> dict[str, Path]:
        files = project_files(self.folder, self.manifest.copy)
        return {name: files[name] for name in readable(files, self.deny_rules, self.folder)}

    @cached_property
    def _tracked(self) -> set[str]:
        return set(tracked_names(self.folder))

    @cached_property
    def _private(self) -> list[Path]:
        paths = [*version_files(self.folder, self.manifest).values(), *self._saved_work()]
        for case in self.cases:
            paths += case.files.values()
            if case.work and case.work.patch:
                paths.append(case.work.patch)
        return paths

    @cached_property
    def _not_in_history(self) -> dict[str, Path]:
        """Installed packages, and what `copy` names."""
        is_named = hiding(self.folder, self.manifest.copy, [])
        wanted = {
            name: path for name, path in self._shared.items() if is_named(name) or name.split("/")[-1] in PACKAGES
        }
        return without(wanted, self.folder, self._hidden, self._private)

    @cached_property
    def _judges_files(self) -> dict[str, Path]:
        """It may need what is hidden from agents, such as further tests, unless that was hidden for its size."""
        files = without(self._shared, self.folder, (*TELL_THE_TRUTH, ".env*"), self._saved_work())
        return (files if is_small(files) else self.files) | self.own_code()

    @cached_property
    def _contents(self) -> object:
        """Of every file that a run or its judge reads, but for the verifiers and the cases' own files."""
        files = self.files | self.own_code()
        if JUDGE_FILE in files:
            of_cases = [path for case in self.cases for path in case.files.values()]
            others = [*version_files(self.folder, self.manifest).values(), *of_cases]
            files |= without(self._judges_files, self.folder, (*LAB_FILES, self.manifest.lesson), others)
        return digest_of(files), repr(self.servers)

    def _is_visible(self, path: Path) -> bool:
        shared = {name: each for name, each in self._shared.items() if each == path}
        return bool(without(shared, self.folder, self._hidden, self._private))

    def _saved_work(self) -> list[Path]:
        return [home_folder() / name for name in HOME_ENTRIES]

    # Tools.

    @cached_property
    def servers(self) -> tuple[Server, ...]:
        return read_servers(self.folder, self.confinement)

    def tools(self) -> tuple[Tool, ...]:
        """As the servers themselves list them, and then Claude Code's own."""
        if not self.servers:
            return tuple(map(Tool, self.manifest.tools))
        state, tools = _tools_seen.get(self.folder, (None, ()))
        if state != self._state:
            tools = self._ask_servers()
            _tools_seen[self.folder] = self._state, tools
        return *tools, *map(Tool, self.manifest.tools)

    def tool_names(self) -> tuple[str, ...]:
        return tuple(tool.name for tool in self.tools())

    def builtin_tools_of(self, agents: Iterable[AgentDefinition]) -> tuple[str, ...]:
        lists = [self.manifest.tools if agent.tools is None else agent.tools for agent in agents]
        return tuple(tool for tool in self.manifest.tools if any(tool in each for each in lists))

    @cached_property
    def _state(self) -> object:
        """Quicker than reading the files, and enough to know when to ask the servers again."""
        return version_of(*self.files.values()), self.servers

    def _ask_servers(self) -> tuple[Tool, ...]:
        workplace = ProjectCopy(fill=partial(copy_project, self.files), servers=self.servers)
        with run_folder(Scenario("", "", (), workplace=workplace)) as folder, workplace.open_tools(folder) as toolbox:
            return toolbox.described

    # How far a run can reach.

    @cached_property
    def confinement(self) -> Confinement:
        about = self.manifest
        packages = [path for name, path in self._shared.items() if name.split("/")[-1] in PACKAGES]
        return Confinement(
            read=(*packages, *self._paths(about.read)),
            write=self._paths(about.write),
            env=about.env,
            network=about.network,
            project=self.folder,
            limits=Limits(about.memory_gb, about.disk_gb, about.processes),
        )

    @cached_property
    def confinement_with_a_cache(self) -> Confinement:
        """For the user's own commands, and no model's. Go would build its whole library again in every copy."""
        if not (self.folder / "go.mod").exists():
            return self.confinement
        cache = home_folder() / "runs" / ".go" / tag_of(self.folder)
        with explain_write_errors("a cache for Go"):
            cache.mkdir(parents=True, exist_ok=True)
        return dataclasses.replace(self.confinement, write=(*self.confinement.write, cache), go_cache=cache)

    @cached_property
    def deny_rules(self) -> tuple[str, ...]:
        return project_rules(self.folder)

    def in_the_project(self, agent: AgentDefinition) -> AgentDefinition:
        """With the project's instructions, and without the tools that it denies outright."""
        if instructions := self.instructions():
            agent = replace(agent, body=f"{agent.body}\n\n# The project's CLAUDE.md\n\n{instructions}")
        denied = [rule for rule in self.deny_rules if "(" not in rule]
        return with_full_names(replace(agent, disallowed=(*agent.disallowed, *denied)), self.tool_names())

    def starts(self) -> list[str]:
        """The lab's own code that using it will run, and with what rights."""
        about = self.manifest
        code = [f"`{each}`" for each in (*self.servers, *self.own_code())]
        if about.test:
            code.append(f"`{shlex.join(about.test)}`")
        if "Bash" in about.tools:
            code.append("any command that an agent gives to Bash")
        reach = " and ".join(["a copy of the lab", *self.further_reach()])
        how = "with all your rights" if why_it_cannot_confine() else f"confined to {reach}"
        return [f"{', '.join(code)}, {how}"] if code else []

    def further_reach(self) -> list[str]:
        """What the lab gets beyond a copy of itself and the usual limits, by `lab.toml` or through a link."""
        about = self.manifest
        reach = [*about.read, *(f"{path} (to write)" for path in about.write), *(f"${name}" for name in about.env)]
        if about.network:
            reach.append("the network")
        for name, usual in Limits()._asdict().items():
            if getattr(about, name) > usual:
                reach.append(f"{name} = {getattr(about, name):g}")
        return [*reach, *self._links_that_lead_out]

    @cached_property
    def _links_that_lead_out(self) -> list[str]:
        """Only packages, and what `copy` or a case names, are followed out of the lab."""
        is_named = hiding(self.folder, self.manifest.copy, [])
        paths: list[Path] = []
        with suppress(LabError):  # then no run starts, and whoever tries one is told why
            paths += [path for name, path in self._shared.items() if is_named(name) or name.split("/")[-1] in PACKAGES]
        with suppress(LabError):
            paths += [path for case in self.cases for path in case.files.values()]
        outside = {path.resolve() for path in paths if not path.resolve().is_relative_to(self.folder)}
        return sorted({f"{path if path.is_dir() else path.parent} (through a link)" for path in outside})

    def _paths(self, names: Sequence[str]) -> tuple[Path, ...]:
        return tuple(self.folder / Path(name).expanduser() for name in names)
