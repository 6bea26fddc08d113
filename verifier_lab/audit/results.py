"""Evidence is something seen. This keeps, of what a call asked to see, only what its result shows."""

import re

from msgspec.structs import replace

from verifier_lab.audit.actions import SHELLS, Action, Look, tool_action
from verifier_lab.audit.shell import other_output, shell_action
from verifier_lab.audit.suites import Suite
from verifier_lab.trace import ToolCall

FAILED = "It failed, so it showed nothing."
EMPTY_DIFF = "The diff was empty."
START_CHARS = 2_000  # of a result, enough to tell whether it shows anything
MESSAGE_CHARS = 200  # a command that cannot start says so at once
NEVER_STARTED = re.compile(
    r"<tool_use_error>|(?:Error: )?No such tool|Exit code 12[67]\b"
    r"|(?:Exit code \d+\s+)?[^\n]{0,120}(?:command not found|Missing script|No rule to make target|No module named)"
)
# Lines from Claude Code or from a program's standard error, which a pipe or `|| true` lets through as a success.
NO_CONTENT = re.compile(
    r"Exit code \d+$|\(?(?:\w+ completed with no output|[Nn]o (?:content|output))\)?$|Shell cwd was reset"
    r"|(?:fatal|warning|usage|cat|head|tail|sed|grep|rg|wc|jq|awk|bash|zsh|\(eval\)):"
)
DIFF_LINE = re.compile(r"^(?:diff --git |@@ |[+-](?!--+$))", re.MULTILINE)
DIFF_HEADER = re.compile(r"(?:diff --git a/\S+|\+\+\+) b/(\S[^\n\t]*)")
ECHOED_COMMAND = re.compile(r"^(?:\[\S+\] )?[$>] (.+)", re.MULTILINE)  # as npm, yarn and mise print it


def action_of(call: ToolCall) -> Action:
    command = call.arguments.get("command")
    if call.denied:
        return Action(why_no_look="It was refused.")
    if call.name not in SHELLS or not isinstance(command, str):
        return Action(why_no_look=FAILED) if call.is_error else tool_action(call)
    action = shell_action(command)
    if call.result is None:
        return action
    if call.is_error and NEVER_STARTED.match(call.result):
        return Action(why_no_look=FAILED)
    shown = [look for look in action.looks if _is_shown(look, call, command)]
    if len(shown) == len(action.looks):
        return action
    is_empty_diff = action.looks[0].sort == "diff" and not call.is_error and "fatal:" not in call.result
    return replace(action, looks=tuple(shown), why_no_look=EMPTY_DIFF if is_empty_diff else FAILED)


def files_in_diff(text: str | None) -> list[str]:
    """The files whose changes a text shows, whichever tool printed it."""
    if not text or " b/" not in text:
        return []
    return list(dict.fromkeys(path.strip() for path in DIFF_HEADER.findall(text)))


def suites_behind(call: ToolCall, suite: Suite) -> list[Suite]:
    """What a project's script ran, if its output says so. Otherwise the script itself."""
    if not suite.is_script:
        return [suite]
    commands = ECHOED_COMMAND.findall((call.result or "")[:START_CHARS])
    inner = (look.suite for command in commands for look in shell_action(command).looks)
    return [each._replace(folder=suite.folder) for each in inner if each and each.purpose == suite.purpose] or [suite]


def has_output(call: ToolCall) -> bool:
    """Whether a shell printed more than its own `echo` lines and complaints."""
    echoed, _ = other_output(str(call.arguments.get("command")))
    lines = (line.strip() for line in (call.result or "")[:START_CHARS].split("\n"))
    return any(line and line not in echoed and not NO_CONTENT.match(line) for line in lines)


def _is_shown(look: Look, call: ToolCall, command: str) -> bool:
    result = call.result or ""
    if look.sort == "command":
        return "command not found" not in result[:MESSAGE_CHARS]
    if look.sort == "suite":  # an error is how a failing test looks
        return not NEVER_STARTED.match(result)
    _, printing_commands = other_output(command)
    lines = [line.strip() for line in result[:START_CHARS].split("\n")]
    complaints = [line for line in lines if NO_CONTENT.match(line)]
    has_content = has_output(call)
    if look.sort == "diff":
        speaks_alone = printing_commands == 1 and not call.is_error
        return has_content and (speaks_alone or bool(DIFF_LINE.search(result)))
    name = (look.paths[0] if look.sort == "search" else look.key).rpartition("/")[2]
    if any(f"{name}: No such file" in line or "no matches found" in line for line in complaints) and not has_content:
        return False
    if look.sort == "search":  # grep ends with 1 when it finds nothing, and with 2 when it fails
        return printing_commands > 1 or not call.is_error or not result.startswith("Exit code 2")
    if any(f"{name}: No such file" in line for line in complaints):
        return False
    return not call.is_error or (printing_commands > 1 and has_content)
