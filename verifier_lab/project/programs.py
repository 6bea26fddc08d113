"""A program in a verifier's place: the project's tests, or any reviewer that has a command line."""

import shlex
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from verifier_lab.agents.definition import AgentDefinition
from verifier_lab.agents.faults import excerpt
from verifier_lab.agents.messages import Call, Conversation, Exchange, Reply, use
from verifier_lab.agents.run_folder import REQUEST_FILE
from verifier_lab.agents.toolbox import Toolbox
from verifier_lab.confining.confinement import limit_named_in
from verifier_lab.errors import BadInput
from verifier_lab.labs.cases import FixedWork
from verifier_lab.labs.plain import GATE, PROGRAM
from verifier_lab.labs.verdict_form import ACCEPT, REJECT, verdict_in
from verifier_lab.labs.verifiers import Verifier
from verifier_lab.project.folder import INSTRUCTIONS, Project
from verifier_lab.project.patches import changed_lines
from verifier_lab.project.tools import LONGEST_TIME_LIMIT_S, run_confined, shortened
from verifier_lab.project.twins.change import TEST
from verifier_lab.project.workplace import ProjectCopy

RUN = "Run"
# Where other tools keep a reviewer's instructions. An old commit may lack them, and today's are the ones to score.
REVIEWERS_FILES = (".claude/agents/", ".claude/commands/", ".claude/skills/", ".codex/agents/", "AGENTS.md")
FIRST_STATUS_OF_THE_SHELL = 126  # from here on: not started, not found, or ended by a signal


@dataclass(frozen=True)
class Program(Verifier):
    """Its `text` is a line for the shell."""

    is_code = True
    is_gate: bool = False
    brought: Mapping[str, Path] = field(default_factory=dict, compare=False)  # today's files, into every case

    @classmethod
    def tests(cls, command: Sequence[str]) -> "Program":
        line = shlex.join(command)
        return cls(GATE, line, _definition("The project's tests.", line), is_gate=True)

    @classmethod
    def reviewer(cls, line: str, project: Project) -> "Program":
        if not line.strip():
            raise BadInput("--command needs a command, such as `ruff check .`.")
        name = " ".join(line.split())
        return cls(name, line, _definition("A reviewer that is a program.", line), brought=_own_files(line, project))

    def files(self) -> dict[str, bytes]:
        return {name: path.read_bytes() for name, path in self.brought.items()}

    def script(self, own_words: Sequence[str], agent: AgentDefinition, conversation: Conversation) -> Reply:
        ran = conversation.last(RUN)
        if ran is None:
            return use(RUN, command=self.text)
        status, output = ran.data["status"], ran.data["output"]
        if status is None:
            return Reply(f"The command did not finish. {limit_named_in(output) or 'It was ended after ten minutes.'}")
        if not self.is_gate:
            first_line = output.partition("\n")[0]
            if verdict_in(first_line, own_words) != "none":
                return Reply(first_line)
            # With more words on the line, only a rejection is plain: "CONFIRMED - off by one" may confirm a bug.
            if first_line.startswith((REJECT, own_words[1])):
                return Reply(f"{REJECT}\n{first_line}")
        # Test runners fail with many numbers: cargo's is 101.
        rejecting = range(1, FIRST_STATUS_OF_THE_SHELL) if self.is_gate else (1,)
        ended = f"The command ended with status {status}."
        if status == 0 or status in rejecting:
            return Reply(f"{REJECT if status else ACCEPT}\n{ended}")
        last_line = output.rpartition("\n")[2]
        return Reply(f"{ended} It printed: {excerpt(last_line)}" if last_line else ended)


@dataclass(frozen=True, kw_only=True)
class ProgramCopy(ProjectCopy):
    """Its only tool runs a command, with the request on stdin."""

    @contextmanager
    def open_tools(self, folder: Path) -> Iterator[Toolbox]:
        def call(request: Call) -> Exchange:
            command = [shutil.which("bash") or "sh", "-c", request.arguments["command"]]
            stdin = folder / REQUEST_FILE
            status, output = run_confined(command, folder, self.confinement, LONGEST_TIME_LIMIT_S, stdin=stdin)
            result = {"status": None if limit_named_in(output) else status, "output": shortened(output)}
            return Exchange(request, msgspec.json.encode(result).decode())

        yield Toolbox((RUN,), call)


def _definition(description: str, line: str) -> AgentDefinition:
    return AgentDefinition(PROGRAM, description, f"Run `{line}`.", tools=(RUN,))


def _own_files(line: str, project: Project) -> dict[str, Path]:
    """Also a script that the command names. But never a test, or a file of the work: today's would hold the answer."""
    named: set[str] = set()
    with suppress(ValueError):  # the shell will say what is wrong with it
        named = {word.rstrip(";").removeprefix("./") for word in shlex.split(line)}
    work = {name for case in project.cases if case.work for name in _changed_in(case.work)}
    return {
        name: path
        for name, path in project.files_for_a_program().items()
        if name.startswith((*REVIEWERS_FILES, *INSTRUCTIONS)) or (name in named and not TEST.search(name))
        if name not in work and path.is_file()
    }


def _changed_in(work: FixedWork) -> set[str]:
    return {name for name, _ in changed_lines(work.read_patch())}
