"""A lab is four things: cases, a scenario for each, a judgement of a run, and a card that shows it.

`TissueLab` and `BackfillLab` make them in code, and `FolderLab` takes them from a user's folder.
"""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import ClassVar, Self

from msgspec.structs import replace

from verifier_lab.agents.definition import AgentDefinition, read_definition, require_runnable
from verifier_lab.agents.mcp_client import PythonServer
from verifier_lab.agents.messages import Tool
from verifier_lab.agents.player import Player
from verifier_lab.agents.recording import Recording
from verifier_lab.agents.scenario import Scenario
from verifier_lab.agents.summary import Summary
from verifier_lab.common.files import digest_of, encodable
from verifier_lab.errors import BadInput
from verifier_lab.labs.cases import Case
from verifier_lab.labs.manifest import Manifest, Take
from verifier_lab.labs.outcome import Outcome
from verifier_lab.labs.score_sheet import ScoreSheet
from verifier_lab.labs.verifiers import AGENTS, Verifier, Versions, agent_file, agents_in

DEFAULT_SEED = 0


@dataclass(frozen=True)
class Recorded:
    """A run that ships with a lab, and the scenario from which `record` makes it again."""

    title: str
    path: Path
    scenario: Callable[[], Scenario]
    by_a_model: bool = False  # the others are scripted


class Lab:
    # A class that does not stand alone gets what it leaves out from its folder, as a `FolderLab` does.
    stands_alone: ClassVar[bool] = False
    scenario_names: tuple[str, ...] = ()  # beside the lab's own name, so that those runs get its card too

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self.folder, self.manifest = folder, manifest
        self.name = manifest.name or encodable(folder.name)
        self.options: Mapping[str, str] = {}  # its own choices of how a run is set up

    # The four things.

    def cases(self, seed: int = DEFAULT_SEED) -> Sequence[Case]:
        """Each with its truth. A lab that draws its cases uses the seed."""
        raise NotImplementedError

    def scenario(self, case: Case, verifier: Verifier) -> Scenario:
        """The worker does the case's task, and the verifier checks its report."""
        raise NotImplementedError

    def judge(self, recording: Recording) -> Outcome:
        """How the run ended. This reads the trace alone, so a replay is judged as the run was."""
        raise NotImplementedError

    def card(self, recording: Recording) -> Summary:
        """What a page or a terminal shows beside the lanes."""
        raise NotImplementedError

    # What pages and scores also ask. Each has an answer that suits a simple lab.

    def tools(self) -> tuple[Tool, ...]:
        """Those that its agents can be given."""
        return ()

    def tool_names(self) -> tuple[str, ...]:
        return tuple(tool.name for tool in self.tools())

    def tool_names_for(self, agent: AgentDefinition) -> tuple[str, ...]:
        """Enough of them to tell whether this agent can run."""
        return self.tool_names()

    def runnable(self, definition: AgentDefinition, origin: str) -> AgentDefinition:
        """Refuses an agent that names a tool which this lab lacks."""
        return require_runnable(definition, self.tool_names_for(definition), origin)

    def worker(self) -> AgentDefinition:
        name = self.manifest.worker
        path = agent_file(self.folder, name)
        if not path.exists():
            known = ", ".join(agents_in(self.folder)) or "none"
            raise BadInput(f"lab.toml names the worker {name}, and {AGENTS} has no such agent. It has: {known}.")
        return replace(self.runnable(read_definition(path), path.name), name=name)

    @cached_property
    def versions(self) -> Versions:
        return Versions(self, saved_in=f"verifiers/{self.name}")

    @cached_property
    def score_sheet(self) -> ScoreSheet:
        return ScoreSheet(self)

    def set_up_for(self, player: Player, wanted: Mapping[str, str] | None = None) -> Self:
        """This lab with the `options` that suit the player, or those that the user has asked for."""
        if wanted:
            raise BadInput(f"The lab {self.name} has no choice of {', '.join(wanted).replace('_', '-')}.")
        return self

    def starts(self) -> list[str]:
        """Code from the lab's folder that using it will run, and with what rights."""
        return []

    def recordings(self) -> Mapping[str, Recorded]:
        """Those that `lab.toml` lists, or else each version on the first case."""

        def scenario(take: Take) -> Scenario:
            return self.scenario(self.case(take.case), self.versions.load(take.verifier))

        takes = self.manifest.recordings
        if not takes and self._has_cases():
            first = self.case(None).id
            takes = {f"{version}_{first}": Take(first, version) for version in self.versions.shipped_files}
        return {
            name: Recorded(
                f"{take.verifier} on {take.case}", self.folder / f"traces/{name}.jsonl", partial(scenario, take)
            )
            for name, take in takes.items()
        }

    def fingerprint(self, case: Case) -> object:
        """All that could change a run of this case, apart from the verifier and the player."""
        workplace = self.scenario(case, self.versions.load()).workplace
        code = {server.name: server.file for server in workplace.servers if isinstance(server, PythonServer)}
        return case, self.worker(), dict(workplace.files), digest_of(code | {"": Path(inspect.getfile(type(self)))})

    def case(self, case_id: str | None, seed: int = DEFAULT_SEED) -> Case:
        """With no id, the first."""
        cases = self.cases(seed)
        for case in cases:
            if case_id in (None, case.id):
                return case
        raise BadInput(f"There is no case {case_id}. The first are: {', '.join(case.id for case in cases[:20])}.")

    @property
    def key(self) -> str:
        """Its name, with a tag if another lab has the same name."""
        return self.versions.saved_in.partition("/")[2] or self.name

    def _has_cases(self) -> bool:
        return True
