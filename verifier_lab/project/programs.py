"""A program in a verifier's place: the project's tests, or any reviewer that has a command line."""

import shlex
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
from verifier_lab.labs.plain import GATE, PROGRAM
from verifier_lab.labs.verdict_form import ACCEPT, REJECT, plain_lines
from verifier_lab.labs.verifiers import Verifier
from verifier_lab.project.folder import INSTRUCTIONS, Project
from verifier_lab.project.patches import changed_lines
from verifier_lab.project.tools import LONGEST_TIME_LIMIT_S, in_a_shell, run_confined, shortened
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
        verdict = _by_status(status) if self.is_gate else _of_a_reviewer(status, output, own_words)
        last_line = output.rpartition("\n")[2]
        ended = f"The command ended with status {status}." + (f" It printed: {excerpt(last_line)}" if last_line else "")
        return Reply(f"{verdict}\n{ended}" if verdict else ended)


def _by_status(status: int) -> str | None:
    """Test runners fail with many numbers: cargo's is 101."""
    if status == 0:
        return ACCEPT
    return REJECT if 0 < status < FIRST_STATUS_OF_THE_SHELL else None


def _of_a_reviewer(status: int, output: str, own_words: Sequence[str]) -> str | None:
    """Its first line decides, and else its status. Neither accepts work that another line rejects."""
    confirms, rejects = own_words
    first, *others = plain_lines(output)
    # With more words on the line, only a rejection is plain: "CONFIRMED - off by one" may confirm a bug.
    if first.startswith((REJECT, rejects, f"VERDICT: {rejects}")):
        return REJECT
    if first in (ACCEPT, confirms) or status == 0:
        return None if any(line.startswith(REJECT) for line in others) else ACCEPT
    return REJECT if status == 1 else None


@dataclass(frozen=True, kw_only=True)
class ProgramCopy(ProjectCopy):
    """Its only tool runs a command, with the request on stdin."""

    @contextmanager
    def open_tools(self, folder: Path) -> Iterator[Toolbox]:
        def call(request: Call) -> Exchange:
            command = in_a_shell(request.arguments["command"])
            stdin = folder / REQUEST_FILE
            status, output = run_confined(command, folder, self.confinement, LONGEST_TIME_LIMIT_S, stdin=stdin)
            result = {"status": None if limit_named_in(output) else status, "output": shortened(output)}
            return Exchange(request, msgspec.json.encode(result).decode())

        yield Toolbox((RUN,), call)


def _definition(description: str, line: str) -> AgentDefinition:
    return AgentDefinition(PROGRAM, description, f"Run `{line}`.", tools=(RUN,))


def _own_files(line: str, project: Project) -> dict[str, Path]:
    """Also a script that the command names, and its folder. Never a test or a file of the work, which hold answers."""
    files = {name: path for name, path in project.files_for_a_program().items() if path.is_file()}
    named: set[str] = set()
    with suppress(ValueError):  # the shell will say what is wrong with it
        named = {word.rstrip(";").removeprefix("./") for word in shlex.split(line)} & files.keys()
    work = {name for case in project.cases if case.work for name, _ in changed_lines(case.work.read_patch())}
    folders = {name.rpartition("/")[0] for name in named} - {"", *(name.rpartition("/")[0] for name in work)}
    scripts = {name for name in files if name in named or name.rpartition("/")[0] in folders} - work
    return {
        name: path
        for name, path in files.items()
        if name.startswith((*REVIEWERS_FILES, *INSTRUCTIONS)) or (name in scripts and not TEST.search(name))
    }
