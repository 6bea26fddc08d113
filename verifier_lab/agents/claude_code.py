"""The player that is Claude Code: finding it, and the command line that starts it in a run folder."""

import importlib.util
import os
import shlex
import shutil
import threading
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

from msgspec import structs

from verifier_lab.agents.claude_settings import confined_settings, write_settings
from verifier_lab.agents.definition import MODEL_NAME
from verifier_lab.agents.faults import Fault
from verifier_lab.agents.live import run_live
from verifier_lab.agents.output import Output
from verifier_lab.agents.player import BUDGET_USD, Player, Plays
from verifier_lab.agents.recording import Opening
from verifier_lab.agents.relay import can_relay, play_until_the_verifier
from verifier_lab.agents.scenario import Scenario
from verifier_lab.confining.confinement import require_confinement
from verifier_lab.errors import BadInput, LabError

# The rules that allow Claude Code's file tools inside the run's folder.
RULES = {
    **dict.fromkeys(("Read", "Glob", "Grep"), "Read(./**)"),
    **dict.fromkeys(("Write", "Edit", "NotebookEdit"), "Edit(./**)"),
}
BUILTIN_TOOLS = (*RULES, "Bash", "WebFetch", "WebSearch", "TodoWrite")


class ClaudeCodeMissing(LabError):
    """Live runs are off. The message says why."""


def find_claude() -> str:
    named = os.environ.get("VERIFIER_LAB_CLAUDE", "").strip()
    if named.lower() == "off":
        raise ClaudeCodeMissing("Live runs are off because VERIFIER_LAB_CLAUDE is set to off.")
    if found := shutil.which(os.path.expanduser(named) or "claude"):  # noqa: PTH111 - Path would drop a leading ./
        return str(Path(found).absolute())
    if named:
        raise ClaudeCodeMissing(f"Live runs are off because VERIFIER_LAB_CLAUDE names {named}, which is not a program.")
    raise ClaudeCodeMissing("Live runs are off because Claude Code is not installed: there is no `claude` on PATH.")


def bundled_claude() -> str | None:
    """The Claude Code binary inside the development dependency `claude-agent-sdk`, if that is installed."""
    package = importlib.util.find_spec("claude_agent_sdk")
    return shutil.which("claude", path=Path(package.origin).parent / "_bundled") if package and package.origin else None


@dataclass(frozen=True)
class ClaudeCode(Player):
    source = "live"
    program: str
    model: str | None = None
    budget_usd: float = BUDGET_USD
    environment: Mapping[str, str] | None = None  # the user's own, unless given
    plays: Plays = "all"

    def __post_init__(self) -> None:
        if self.model is not None and not MODEL_NAME.fullmatch(self.model):
            raise BadInput(f"The model must be a name such as opus or sonnet, not {self.model!r}.")

    def opening(self, scenario: Scenario) -> Opening:
        if scenario.workplace.confinement:
            require_confinement("Whatever a model writes in this lab")
        if self.plays == "verifier" and not can_relay(scenario):
            raise BadInput("Claude Code can play the verifier alone only where scripts can do all the work first.")
        return structs.replace(self._opening(scenario), scripted_worker=self._relays(scenario))

    def play(self, scenario: Scenario, folder: Path, output: Output, stop: threading.Event) -> Fault | None:
        if self._relays(scenario):
            rest = play_until_the_verifier(scenario, folder, output)
            if rest is None:
                return None
            scenario = rest
        workplace = scenario.workplace
        servers = [server.name for server in workplace.servers]
        if not workplace.confinement:
            write_settings(scenario, folder)
        settings = confined_settings(scenario, folder, self.variables()) if workplace.confinement else nullcontext()
        with settings as private:
            command = self.command(*servers, builtin_tools=workplace.builtin_tools, private=private)
            return run_live(command, self.variables(), scenario, folder, output.feed, stop)

    def identity(self) -> object:
        return ["Claude Code", self.model, self.plays, BUDGET_USD]  # another budget changes no finished reply

    def for_scoring(self, scenario: Scenario) -> "ClaudeCode":
        return replace(self, plays="verifier") if can_relay(scenario) else self

    def _relays(self, scenario: Scenario) -> bool:
        """With fixed work, there is no worker for scripts to play first."""
        return self.plays == "verifier" and bool(scenario.workers)

    def command(
        self, server_name: str = "", *others: str, builtin_tools: Sequence[str] = (), private: Path | None = None
    ) -> list[str]:
        """The request goes in on stdin: Windows cuts an argument at a newline. `private` is for a confined run.

        There is no `--setting-sources`, which would drop a login or a gateway that the user keeps in their settings.
        """
        files = private or Path()
        rules = [f"mcp__{name}" for name in (server_name, *others) if name]
        rules += dict.fromkeys(RULES.get(tool, tool) for tool in builtin_tools)
        command = [self.program, "-p", "--output-format", "stream-json", "--verbose"]
        command += ["--settings", str(files / "settings.json")]
        command += ["--mcp-config", str(files / ".mcp.json"), "--strict-mcp-config"]
        if private:
            command += ["--restricted", "--agents", str(private / "agents.json")]
        command += ["--tools", ",".join(["Task", "Agent", *builtin_tools])]
        # Permissions in .claude/settings.json do not count in a folder that nobody has trusted by hand.
        command += ["--allowedTools", ",".join(rules), "--permission-mode", "dontAsk"]
        command += ["--no-session-persistence", "--max-budget-usd", f"{self.budget_usd:g}"]
        if self.model:
            command += ["--model", self.model]
        return command

    def shell_line(self, server_name: str) -> str:
        return f"cat request.txt | {shlex.join(self.command(server_name))}"

    def variables(self) -> dict[str, str]:
        inherited = os.environ if self.environment is None else self.environment
        # With CLAUDECODE set, Claude Code takes itself to be nested and refuses to start. The key is not its.
        return {name: value for name, value in inherited.items() if name not in ("CLAUDECODE", "VERIFIER_LAB_API_KEY")}
