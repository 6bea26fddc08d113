"""A lab's folder as runs use it: their files, their tools, and how far they can reach."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from verifier_lab.agents.claude_code import BUILTIN_TOOLS
from verifier_lab.agents.definition import AgentDefinition, require_runnable, with_full_names
from verifier_lab.agents.deny_rules import project_rules, readable
from verifier_lab.agents.run_folder import REQUEST_FILE, run_folder
from verifier_lab.agents.scenario import Scenario
from verifier_lab.agents.toolbox import Server, Tool, open_toolbox
from verifier_lab.common.confinement import Confinement, why_it_cannot_confine
from verifier_lab.common.course import HOME_ENTRIES, home_folder
from verifier_lab.common.files import encodable
from verifier_lab.errors import BadInput
from verifier_lab.labs.answers import compare
from verifier_lab.labs.cases import FILE as CASES_FILE
from verifier_lab.labs.cases import Case, read_cases
from verifier_lab.labs.copying import is_small, project_files, require_small, without
from verifier_lab.labs.judging import ask_judge, changes, files_left_in
from verifier_lab.labs.manifest import Manifest
from verifier_lab.labs.outcome import LastCheck
from verifier_lab.labs.scripts import JUDGE_FILE, SCRIPTS_FILE
from verifier_lab.labs.servers import read_servers
from verifier_lab.trace import Trace

TELL_THE_TRUTH = (CASES_FILE, "lesson.yaml", "traces")
LAB_FILES = ("lab.toml", JUDGE_FILE, SCRIPTS_FILE, "versions", ".claude", ".mcp.json", REQUEST_FILE)

_tools_seen: dict[Path, tuple[object, tuple[Tool, ...]]] = {}  # by lab, because asking its servers takes a second


@dataclass
class Project:
    folder: Path
    manifest: Manifest
    # For a lab made by code: a Python server that runs in this process, in place of those in .mcp.json,
    server_file: Path | None = None
    usual_tools: tuple[str, ...] = ()  # and the tools that it is known to have, with no need to start it

    @cached_property
    def cases(self) -> list[Case]:
        return read_cases(self.folder, self.manifest.request)

    @cached_property
    def version_files(self) -> dict[str, Path]:
        if self.manifest.versions:
            return {name: self.folder / path for name, path in self.manifest.versions.items()}
        return {encodable(path.stem): path for path in sorted(self.folder.glob("versions/[!.]*.md"))}

    # Files.

    @cached_property
    def files(self) -> dict[str, Path]:
        """What every run gets: no case's files, which each run brings itself, and none of the earlier runs."""
        private = [*self.version_files.values(), *self._saved_work()]
        if not self.manifest.code or (self.folder / CASES_FILE).exists():
            private += [path for case in self.cases for path in case.files.values()]
        return require_small(without(self._shared, self.folder, self._hidden, private))

    def own_code(self) -> dict[str, Path]:
        return {name: self.folder / name for name in (SCRIPTS_FILE, JUDGE_FILE) if (self.folder / name).exists()}

    def fingerprint(self, case: Case) -> object:
        about = self.manifest
        settings = about.request, about.confirms, about.rejects, about.tools, self.deny_rules
        reach = about.read, about.write, about.env, about.network
        task = case.id, case.fields, case.truth, digest_of(case.files)
        return settings, reach, task, self._contents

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

    @property
    def _hidden(self) -> tuple[str, ...]:
        return *TELL_THE_TRUTH, *LAB_FILES, self.manifest.lesson, *self.manifest.hidden

    @cached_property
    def _shared(self) -> dict[str, Path]:
        files = project_files(self.folder, self.manifest.copy)
        return {name: files[name] for name in readable(files, self.deny_rules)}

    @cached_property
    def _judges_files(self) -> dict[str, Path]:
        """It may need what is hidden from agents, such as further tests, unless that was hidden for its size."""
        files = without(self._shared, self.folder, (*TELL_THE_TRUTH, ".env*"), self._saved_work())
        return (files if is_small(files) else self.files) | self.own_code()

    @cached_property
    def _contents(self) -> object:
        """Of every file that a run or its judge reads, but for the verifiers and the cases' own files."""
        if self.server_file:
            return digest_of({"server": self.server_file})
        files = self.files | self.own_code()
        if JUDGE_FILE in files:
            of_cases = [path for case in self.cases for path in case.files.values()] if not self.manifest.code else []
            others = [*self.version_files.values(), *of_cases]
            files |= without(self._judges_files, self.folder, (*LAB_FILES, self.manifest.lesson), others)
        return digest_of(files), repr(self.servers)

    def _saved_work(self) -> list[Path]:
        return [home_folder() / name for name in HOME_ENTRIES]

    # Tools.

    @cached_property
    def servers(self) -> tuple[Server, ...]:
        return () if self.server_file else read_servers(self.folder, self.manifest.env)

    def tools(self) -> tuple[Tool, ...]:
        """As the servers themselves list them, and then Claude Code's own."""
        state, tools = _tools_seen.get(self.folder, (None, ()))
        if state != self._state:
            tools = self._ask_servers()
            _tools_seen[self.folder] = self._state, tools
        return *tools, *map(Tool, self.manifest.tools)

    def tool_names(self) -> tuple[str, ...]:
        return tuple(tool.name for tool in self.tools())

    def runnable(self, definition: AgentDefinition, origin: str) -> AgentDefinition:
        """Refuses an agent that names a tool which this lab lacks."""
        listed = set(definition.tools or ())
        if self.usual_tools and listed <= set(self.usual_tools) and not definition.disallowed:
            return definition
        for tool in listed & set(BUILTIN_TOOLS) - set(self.manifest.tools):
            raise BadInput(f"{origin}: `{tool}` is one of Claude Code's own tools. To allow it, list it in lab.toml.")
        return require_runnable(definition, self.tool_names(), origin)

    def builtin_tools_of(self, agents: Iterable[AgentDefinition]) -> tuple[str, ...]:
        lists = [self.manifest.tools if agent.tools is None else agent.tools for agent in agents]
        return tuple(tool for tool in self.manifest.tools if any(tool in each for each in lists))

    @cached_property
    def _state(self) -> object:
        """Quicker than reading the files, and enough to know when to ask the servers again."""
        paths = [self.server_file] if self.server_file else self.files.values()
        stats = {path: path.stat() for path in paths if path.exists()}
        return [(path, stat.st_mtime_ns, stat.st_size) for path, stat in stats.items()], self.servers

    def _ask_servers(self) -> tuple[Tool, ...]:
        if self.server_file:
            with open_toolbox(self.server_file, self.folder) as toolbox:
                return toolbox.described
        empty = Scenario(
            "", "", (), "", None, {}, servers=self.servers, project=self.files, confinement=self.confinement
        )
        with run_folder(empty) as folder, empty.open_tools(folder) as toolbox:
            return toolbox.described

    # How far a run can reach.

    @cached_property
    def confinement(self) -> Confinement:
        about = self.manifest
        packages = [path for path in self._shared.values() if path.is_dir()]
        return Confinement(
            read=(*packages, *self._paths(about.read)),
            write=self._paths(about.write),
            env=about.env,
            network=about.network,
            project=self.folder,
        )

    @cached_property
    def deny_rules(self) -> tuple[str, ...]:
        return project_rules(self.folder)

    def restricted(self, agent: AgentDefinition) -> AgentDefinition:
        """Without the tools that the project denies outright. Only Claude Code can apply the finer rules."""
        denied = [rule for rule in self.deny_rules if "(" not in rule]
        return with_full_names(replace(agent, disallowed=(*agent.disallowed, *denied)), self.tool_names())

    def starts(self) -> list[str]:
        """The lab's own code that using it will run, and with what rights."""
        about = self.manifest
        confined = [f"`{server}`" for server in self.servers]
        if JUDGE_FILE in self.own_code():
            confined.append(f"`{JUDGE_FILE}`")
        if "Bash" in about.tools:
            confined.append("any command that an agent gives to Bash")
        reach = ["a copy of the lab", *about.read, *about.write, *(f"${name}" for name in about.env)]
        if about.network:
            reach.append("the network")
        lines = []
        if confined:
            how = "with all your rights" if why_it_cannot_confine() else f"confined to {' and '.join(reach)}"
            lines.append(f"{', '.join(confined)}, {how}")
        if SCRIPTS_FILE in self.own_code():
            lines.append(f"`{SCRIPTS_FILE}`, with all your rights")
        return lines

    def _paths(self, names: Sequence[str]) -> tuple[Path, ...]:
        return tuple(self.folder / Path(name).expanduser() for name in names)


def digest_of(files: Mapping[str, Path]) -> str:
    digest = hashlib.sha256()
    for name, path in sorted(files.items()):
        if path.is_file():
            digest.update(encodable(name).encode() + b"\0" + hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()
