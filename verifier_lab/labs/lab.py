"""A lab, loaded from its folder. A lab whose cases or scenarios are made by code overrides some of these methods."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Protocol

from msgspec import to_builtins
from msgspec.structs import replace

from verifier_lab.agents.cast import Cast, Plays
from verifier_lab.agents.claude_code import BUILTIN_TOOLS
from verifier_lab.agents.definition import (
    AgentDefinition,
    Remark,
    read_definition,
    require_runnable,
    review,
    slips_in,
    with_full_names,
)
from verifier_lab.agents.deny_rules import project_rules, readable
from verifier_lab.agents.playing import Player
from verifier_lab.agents.recording import Recording
from verifier_lab.agents.run_folder import REQUEST_FILE, run_folder
from verifier_lab.agents.runs import Run
from verifier_lab.agents.scenario import Scenario
from verifier_lab.agents.toolbox import Server, Tool
from verifier_lab.common.confinement import Confinement, why_it_cannot_confine
from verifier_lab.common.course import home_folder
from verifier_lab.common.files import encodable
from verifier_lab.common.loading import load_file
from verifier_lab.errors import BadInput
from verifier_lab.labs.answers import compare
from verifier_lab.labs.cases import Case, read_cases
from verifier_lab.labs.judging import Assessment, Judgement, LastCheck, count_calls, spoken_verdict
from verifier_lab.labs.manifest import Manifest, Take
from verifier_lab.labs.outcome import SCENARIO, Judged, LabSettings, read_outcome
from verifier_lab.labs.project import is_small, project_files, require_small, without
from verifier_lab.labs.request import main, request_for
from verifier_lab.labs.scripts import JUDGE_FILE, SCRIPTS_FILE, ask_judge, script_for
from verifier_lab.labs.servers import read_servers
from verifier_lab.labs.verifiers import Verifier, VerifierFiles
from verifier_lab.labs.versions import AGENTS, Versions, agent_file, agents_in
from verifier_lab.trace import Trace

DEFAULT_SEED = 0
HOME_ENTRIES = ("runs", "verifiers", "uploads", "classroom", "player.json")
TELL_THE_TRUTH = ("cases.jsonl", "lesson.yaml", "traces")
LAB_FILES = ("lab.toml", "judge.py", "scripts.py", "versions", ".claude", ".mcp.json", REQUEST_FILE)

_tools_seen: dict[Path, tuple[bytes, tuple[Tool, ...]]] = {}  # by lab, because asking its servers takes a second


class Recorded(Protocol):
    """A run in `traces/`, and the scenario behind it."""

    @property
    def title(self) -> str: ...
    @property
    def path(self) -> Path: ...
    @property
    def by_a_model(self) -> bool: ...
    def scenario(self) -> Scenario: ...


@dataclass(frozen=True)
class _Recorded:
    title: str
    path: Path
    scenario: Callable[[], Scenario]
    by_a_model: bool = False


class Lab:
    hand_overs: tuple[str, ...] = ("text",)  # the ways in which a report can reach the checker
    kind_titles: Mapping[str, str] = {}  # for a kind of case whose id is not a plain word

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self.folder, self.manifest, self.name = folder, manifest, manifest.name or encodable(folder.name)

    # What is done and checked.

    def cases(self, seed: int = DEFAULT_SEED) -> Sequence[Case]:
        """A lab that draws its cases uses the seed. Those of `cases.jsonl` are always the same."""
        return self._cases

    def case(self, case_id: str | None, seed: int = DEFAULT_SEED) -> Case:
        cases = self.cases(seed)
        if found := next((case for case in cases if case_id in (None, case.id)), None):
            return found
        raise BadInput(f"There is no case {case_id}. The first are: {', '.join(case.id for case in cases[:20])}.")

    def kinds(self) -> dict[str, str]:
        return {case.kind: self.manifest.kinds.get(case.kind, "") for case in self.cases()}

    def scenario(self, case: Case, verifier: Verifier, hand_over: str = "text") -> Scenario:
        """The worker does the case's task, and the verifier checks its report."""
        about, task = self.manifest, case.fill(self.manifest.request)
        roles, words = (about.worker, about.checker), (about.confirms, about.rejects)
        agents = self._restricted(self.worker()), self._restricted(replace(verifier.definition, name=about.checker))
        scripts = {
            name: script_for(self.folder, role, case) for name, role in zip(roles, ("worker", "checker"), strict=True)
        }
        used = {tool for agent in agents for tool in (about.tools if agent.tools is None else agent.tools)}
        return Scenario(
            name=SCENARIO,
            request=request_for(about, task),
            agents=agents,
            server_name="",
            server_file=None,
            policies={"main": partial(main, about, task)} | {name: each for name, each in scripts.items() if each},
            settings=to_builtins(LabSettings(self.name, case.id, verifier.name, roles, words, about.show)),
            verifier=about.checker,
            servers=self.servers,
            builtin_tools=tuple(tool for tool in about.tools if tool in used),
            project={**self._project, **case.files},
            judge=partial(self._judge, case),
            confinement=self.confinement,
            deny_rules=self._deny_rules,
        )

    def recordings(self) -> Mapping[str, Recorded]:
        """Those that `lab.toml` lists, or else each version on the first case."""

        def scenario(take: Take) -> Scenario:
            return self.scenario(self.case(take.case), self.versions.load(take.verifier))

        first = self.case(None).id
        takes = self.manifest.recordings or {f"{v}_{first}": Take(first, v) for v in self.versions.shipped_files}
        return {
            name: _Recorded(f"{t.verifier} on {t.case}", self.folder / f"traces/{name}.jsonl", partial(scenario, t))
            for name, t in takes.items()
        }

    # Its agents and their tools.

    def worker(self) -> AgentDefinition:
        name = self.manifest.worker
        if not (path := agent_file(self.folder, name)).exists():
            known = ", ".join(agents_in(self.folder)) or "none"
            raise BadInput(f"lab.toml names the worker {name}, and {AGENTS} has no such agent. It has: {known}.")
        return replace(self.runnable(read_definition(path), path.name), name=name)

    @cached_property
    def versions(self) -> Versions:
        named = {name: self.folder / path for name, path in self.manifest.versions.items()}
        files = named or {encodable(path.stem): path for path in sorted(self.folder.glob("versions/[!.]*.md"))}
        return Versions(VerifierFiles(self.runnable), files, self.folder, self.manifest.checker, self.saved_in)

    @property
    def saved_in(self) -> str:
        return f"verifiers/{self.name}"

    @cached_property
    def servers(self) -> tuple[Server, ...]:
        return read_servers(self.folder, self.manifest.env)

    @cached_property
    def confinement(self) -> Confinement:
        about = self.manifest
        packages = [path for path in self._shared.values() if path.is_dir()]
        read, write = ([self.folder / Path(path).expanduser() for path in paths] for paths in (about.read, about.write))
        return Confinement((*packages, *read), tuple(write), about.env, about.network, self.folder)

    def starts(self) -> list[str]:
        """The lab's own code that using it will run."""
        about = self.manifest
        confined = [f"`{server}`" for server in self.servers]
        if JUDGE_FILE in self._own_code():
            confined.append(f"`{JUDGE_FILE}`")
        if "Bash" in about.tools:
            confined.append("any command that an agent gives to Bash")
        reach = ["a copy of the lab", *about.read, *about.write, *(f"${name}" for name in about.env)]
        if about.network:
            reach.append("the network")
        how = "with all your rights" if why_it_cannot_confine() else f"confined to {' and '.join(reach)}"
        lines = [f"{', '.join(confined)}, {how}"] if confined else []
        if SCRIPTS_FILE in self._own_code():
            lines.append(f"`{SCRIPTS_FILE}`, with all your rights")
        return lines

    def tools(self) -> tuple[Tool, ...]:
        """As the servers themselves list them, and then Claude Code's own."""
        stamp = self._stamp(self._project) + repr(self.servers).encode()
        if _tools_seen.get(self.folder, (None,))[0] != stamp:
            empty = Scenario(
                SCENARIO,
                "",
                (),
                "",
                None,
                {},
                servers=self.servers,
                project=self._project,
                confinement=self.confinement,
            )
            with run_folder(empty) as folder, empty.open_tools(folder) as toolbox:
                _tools_seen[self.folder] = stamp, toolbox.described
        return (*_tools_seen[self.folder][1], *map(Tool, self.manifest.tools))

    def tool_names(self) -> tuple[str, ...]:
        return tuple(tool.name for tool in self.tools())

    def runnable(self, definition: AgentDefinition, origin: str) -> AgentDefinition:
        for tool in set(definition.tools or ()) & set(BUILTIN_TOOLS) - set(self.manifest.tools):
            raise BadInput(f"{origin}: `{tool}` is one of Claude Code's own tools. To allow it, list it in lab.toml.")
        return require_runnable(definition, self.tool_names(), origin)

    def slips(self, definition: AgentDefinition) -> list[str]:
        """What every command that takes a verifier warns of."""
        ignored = ["Only the tissue lab reads `checks:`."] * bool(definition.checks)
        return slips_in(definition, self.tool_names()) + ignored

    def review(self, definition: AgentDefinition) -> list[Remark]:
        """Everything worth saying about a verifier, the most important first."""
        remarks, own = review(definition, self.tool_names()), self.worker().tools
        if definition.tools and own is not None and set(definition.tools) <= set(own):
            remarks.insert(0, Remark("warning", "The worker has all of these tools, so this may only repeat its work."))
        return sorted(remarks, key=lambda remark: remark.level != "error")

    # Scoring.

    def hand_over_for(self, player: Player, wanted: str | None = None) -> str:
        """Small models garble a report that they retype, so a model on a server gets it as a file where it can."""
        if wanted not in (None, *self.hand_overs):
            raise BadInput(f"This lab hands a report over as {' or '.join(self.hand_overs)}, not as {wanted}.")
        return wanted or ("file" if isinstance(player, Cast) and "file" in self.hand_overs else "text")

    def part_to_score(self) -> Plays:
        """Whom a model plays in a score. A scripted worker gives every verifier the same work to check."""
        scenario = self.scenario(self.case(None), self.versions.load())
        return "verifier" if self.manifest.worker in scenario.policies else "subagents"

    def run_to_score(self, case: Case, verifier: Verifier, player: Player, hand_over: str) -> Run:
        if case.truth is None and not (self.folder / JUDGE_FILE).exists():
            raise BadInput(f"Case {case.id} cannot be scored: give it a `truth` in cases.jsonl, or write a judge.py.")
        return Run.played_by(player, self.scenario(case, verifier, hand_over), save=False)

    def assess(self, case: Case, recording: Recording) -> Assessment:
        outcome, words = read_outcome(recording), (self.manifest.confirms, self.manifest.rejects)
        ending, unchecked = outcome.ending or "no_verdict", outcome.verdict != "none" and outcome.verifier_calls == 0
        judgement = Judgement(ending, ending == "wrong_recorded", count_calls(recording.trace), unchecked=unchecked)
        said = spoken_verdict(outcome.verifier_said or "", words)
        reason = outcome.no_verdict_reason or (outcome.why if outcome.right is None else None)
        return Assessment(judgement, outcome.verdict, said, reason)

    def fingerprint(self, case: Case) -> bytes:
        """Changes whenever anything but the verifier and the player could change a run of this case."""
        about = self.manifest
        settings = (
            case,
            about.request,
            about.confirms,
            about.rejects,
            about.tools,
            self.servers,
            self.worker(),
            self.confinement,
        )
        return self._stamp({**self._project, **self._own_code(), **case.files}) + repr(settings).encode()

    def about_scores(self, player: Player) -> dict[str, Any]:
        """For `score --json`."""
        return {"assumptions": {} if player else {"scripts": f"The agents do what {SCRIPTS_FILE} says."}}

    # For `doctor`.

    def check_files(self) -> str:
        for path in self._own_code().values():
            load_file(path)
        return f"{len(self.cases())} case{'s' * (len(self.cases()) != 1)}"

    def check_tools(self) -> str:
        count, needs = len(self.tools()) - len(self.manifest.tools), ", ".join(self.manifest.tools)
        return f"Servers: {len(self.servers)}. Tools: {count}." + f" Only Claude Code has {needs}." * bool(needs)

    @cached_property
    def _cases(self) -> list[Case]:
        return read_cases(self.folder, self.manifest.request)

    @cached_property
    def _deny_rules(self) -> tuple[str, ...]:
        return project_rules(self.folder)

    def _restricted(self, agent: AgentDefinition) -> AgentDefinition:
        """Without the tools that the project denies outright. Only Claude Code can apply the finer rules."""
        denied = [rule for rule in self._deny_rules if "(" not in rule]
        return with_full_names(replace(agent, disallowed=(*agent.disallowed, *denied)), self.tool_names())

    @cached_property
    def _shared(self) -> dict[str, Path]:
        files = project_files(self.folder, self.manifest.copy)
        return {name: files[name] for name in readable(files, self._deny_rules)}

    @cached_property
    def _project(self) -> dict[str, Path]:
        """A run gets its own case's files and no other's, and none of the earlier runs."""
        private = [path for case in self._cases for path in case.files.values()]
        private += [*self.versions.shipped_files.values(), *self._saved_work()]
        hidden = *TELL_THE_TRUTH, *LAB_FILES, self.manifest.lesson, *self.manifest.hidden
        return require_small(without(self._shared, self.folder, hidden, private))

    @cached_property
    def _judges_files(self) -> dict[str, Path]:
        """It may need what is hidden from agents, such as further tests, unless that was hidden for its size."""
        files = without(self._shared, self.folder, (*TELL_THE_TRUTH, ".env*"), self._saved_work())
        return (files if is_small(files) else self._project) | self._own_code()

    def _saved_work(self) -> list[Path]:
        return [home_folder() / name for name in HOME_ENTRIES]

    def _own_code(self) -> dict[str, Path]:
        return {name: self.folder / name for name in (SCRIPTS_FILE, JUDGE_FILE) if (self.folder / name).exists()}

    def _judge(self, case: Case, folder: Path, trace: Trace) -> dict[str, Any]:
        worker = LastCheck.of(trace, self.manifest.worker, self.manifest.checker).worker
        if worker is None or worker.answer is None:
            return {}
        if JUDGE_FILE in self._own_code():
            files = self._judges_files
            return dict(to_builtins(Judged(*ask_judge(files, case, worker.answer, folder, self.confinement))))
        return dict(to_builtins(Judged(*compare(case.truth, worker.answer))))

    @staticmethod
    def _stamp(files: Mapping[str, Path]) -> bytes:
        states = [(name, path.stat().st_mtime_ns, path.stat().st_size) for name, path in files.items()]
        return hashlib.sha256(repr(states).encode()).digest()
