"""Claude Code agent files: YAML frontmatter, then the instructions.

Only `name`, `description`, `tools`, `disallowedTools`, `model`, our own `checks` and the body are ever passed on to a
run. Other keys can do harm: `hooks` runs a shell command.
"""

import difflib
import json
import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

import yaml
from msgspec import Struct
from msgspec.structs import asdict, replace

from verifier_lab.common.files import decode_text, encodable, read_bytes, size_in_words
from verifier_lab.errors import BadInput
from verifier_lab.trace.model import short_name
from verifier_lab.trace.verdicts import DENIAL, SENTENCE_BREAK

MAX_DEFINITION_BYTES = 100_000  # forty times the longest shipped one
PASSED_ON = ("name", "description", "tools", "disallowedTools", "model")
MEANT_AS_TOOLS = ("tool", "tools", "allowedtools", "allowtools")
# Claude Code has these, and no run gives them. A reviewer that lists one can still be scored without it.
NEVER_GIVEN = re.compile(
    r"ToolSearch|Skill|SlashCommand|Task\w*|Agent|SendMessage|AskUserQuestion|LS|LSP|MultiEdit|NotebookRead|TodoRead"
    r"|BashOutput|Kill(Bash|Shell)|(Enter|Exit)(PlanMode|Worktree)|\w+McpResources?(Tool)?"
)
CHECKS_FILE = re.compile(r"\w[\w .()-]{0,80}\.py")
MODEL_NAME = re.compile(r"\w[\w .:/@\[\]-]{0,199}")
TOOL_ENTRY = re.compile(r"[^\s,(]+(?:\([^)]*\))?")
FRONTMATTER = re.compile(r"---[ \t]*\n(?P<head>.*?)^---[ \t]*$(?P<body>.*)", re.DOTALL | re.MULTILINE)
# Claude Code accepts `description: Use when: ...` and `tools: *`, which YAML does not.
BARE_VALUE = re.compile(r"^(description(?=: +[^\s\"'|>])|tools(?=: +\*)): +(.*)$", re.MULTILINE)


class AgentDefinition(Struct, frozen=True):
    name: str
    description: str
    body: str
    tools: tuple[str, ...] | None = None  # None is a file with no `tools:` line, which gets every tool
    model: str | None = None
    dropped_keys: tuple[str, ...] = ()  # for a key that is passed on, it is an earlier line of it that is dropped
    checks: str | None = None  # a Python file beside this one
    disallowed: tuple[str, ...] = ()
    scripted_rule: str | None = None  # a script cannot read the body, so this names a rule for it to follow
    dropped_tools: tuple[str, ...] = ()  # entries of `tools:` that a run does not follow as they are written

    def as_played(self) -> dict[str, Any]:
        """What a stored score's digest is made of. It leaves out what no model reads."""
        unread = "checks", "disallowed", "scripted_rule", "dropped_tools"
        return {field: value for field, value in asdict(self).items() if field not in unread}

    def to_markdown(self) -> str:
        head: dict[str, Any] = {"name": self.name, "description": self.description}
        if self.tools is not None:
            head["tools"] = ", ".join(self.tools) or []
        if self.disallowed:
            head["disallowedTools"] = ", ".join(self.disallowed)
        if self.model:
            head["model"] = self.model
        if self.checks:
            head["checks"] = self.checks
        if self.scripted_rule:
            head["scripted_rule"] = self.scripted_rule
        frontmatter = yaml.safe_dump(head, sort_keys=False, allow_unicode=True, width=MAX_DEFINITION_BYTES)
        # Claude Code ends the frontmatter at any three dashes, and an agent that loses its `tools:` line gets them all.
        frontmatter = re.sub("-{3,}", "—", frontmatter)
        return f"---\n{frontmatter}---\n\n{self.body}\n"


class Remark(Struct, frozen=True):
    """Something worth knowing about a definition. An error keeps it from running."""

    level: Literal["error", "warning"]
    text: str


def read_definition(path: Path) -> AgentDefinition:
    return parse_definition(read_bytes(path, MAX_DEFINITION_BYTES), path.name)


@lru_cache(maxsize=128)  # every click in the app reads the same few files, and YAML is slow
def parse_definition(source: str | bytes, origin: str = "The definition") -> AgentDefinition:
    if len(source) > MAX_DEFINITION_BYTES:
        raise BadInput(f"{origin} is larger than the limit of {size_in_words(MAX_DEFINITION_BYTES)}.")
    text = decode_text(source if isinstance(source, bytes) else source.encode(errors="replace"), origin).strip()
    if not text:
        raise BadInput(f"{origin} is empty.")
    parts = FRONTMATTER.fullmatch(text)
    if not parts:
        fix = "close its frontmatter with" if text.startswith("---") else "begin with frontmatter, opened by"
        raise BadInput(f"{origin} must {fix} a line of three dashes (---).")
    head = _parse_frontmatter(parts["head"].replace("\xa0", " "), origin)  # text pasted from a slide has hard spaces
    name, description, model = (_text_field(head, key, origin) for key in ("name", "description", "model"))
    if not name or not description:
        raise BadInput(f"{origin} needs a `{'description' if name else 'name'}:` line in its frontmatter.")
    if model and not MODEL_NAME.fullmatch(model):
        raise BadInput(f"{origin} has `model: {model}`, which is not a model's name such as opus, sonnet or inherit.")
    if not parts["body"].strip():
        raise BadInput(f"{origin} has no instructions below its frontmatter.")
    checks = head.pop("checks") if str(head.get("checks")).endswith(".py") else None
    if checks and not CHECKS_FILE.fullmatch(checks):
        raise BadInput(f"{origin} must give `checks:` as the name of a Python file beside it, with no folder.")
    rule = _text_field(head, "scripted_rule", origin) or None
    head.pop("scripted_rule", None)
    doubled = [key for key in PASSED_ON if len(re.findall(rf"^{key} *:", parts["head"], re.MULTILINE)) > 1]
    dropped = (*(key for key in head if key not in PASSED_ON), *doubled)
    body = parts["body"].strip()
    tools, disallowed = _tools(head, "tools", origin), _tools(head, "disallowedTools", origin)
    unmet = tuple(each for each in tools or () if NEVER_GIVEN.fullmatch(each) or re.search(r"\((?!\*\))", each))
    if tools:
        names = dict.fromkeys(each.partition("(")[0] for each in tools)
        tools = tuple(each for each in names if not NEVER_GIVEN.fullmatch(each))
    return AgentDefinition(
        name, description, body, tools, model or None, dropped, checks, disallowed or (), rule, unmet
    )


def _parse_frontmatter(text: str, origin: str) -> dict[str, Any]:
    try:
        try:
            head = yaml.load(text, yaml.BaseLoader)  # builds only strings, lists and dicts
        except yaml.YAMLError:
            quoted = BARE_VALUE.sub(lambda line: f"{line[1]}: {json.dumps(line[2], ensure_ascii=False)}", text)
            head = yaml.load(quoted, yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        mark = error.context_mark or error.problem_mark
        advice = "it should read `key: value`, with every bracket and quote closed and no tabs"
        raise BadInput(f"{origin} has broken frontmatter at line {mark.line + 2 if mark else 2}: {advice}.") from None
    except (ValueError, OverflowError):
        raise BadInput(f"{origin} has broken frontmatter: a backslash escape in it names no character.") from None
    except (yaml.YAMLError, RecursionError):
        head = None
    if not isinstance(head, dict):
        raise BadInput(f"{origin} has broken frontmatter: each line should read `key: value`.")
    return head


def _text_field(head: dict[str, Any], key: str, origin: str) -> str:
    value = head.get(key, "")
    if not isinstance(value, str):
        raise BadInput(f"{origin} must give `{key}:` as plain text.")
    return " ".join(encodable(value).split())


def _tools(head: dict[str, Any], key: str, origin: str) -> tuple[str, ...] | None:
    if key not in head:
        return None
    entries = head[key] if isinstance(head[key], list) else [head[key]]
    if not all(isinstance(entry, str) for entry in entries):
        raise BadInput(f"{origin} must give `{key}:` as names, separated by commas or in a list.")
    return tuple(dict.fromkeys(TOOL_ENTRY.findall(" ".join(entries))))


def as_offered(name: str) -> str:
    """Claude Code offers `files.read` as `files_read`, since a model's API takes no other signs in a name."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)


def with_full_names(definition: AgentDefinition, offered_tools: Sequence[str]) -> AgentDefinition:
    """Also takes out what `disallowedTools` names. As in Claude Code, `Bash(rm *)` there takes out all of Bash."""

    def meant_by(entry: str) -> list[str]:
        if as_offered(entry) in offered_tools:
            return [as_offered(entry)]
        start = "" if entry == "*" else entry.removesuffix("__*") + "__"
        return [tool for tool in offered_tools if tool.startswith(start) and entry != "mcp"] or [entry]

    if definition.tools is None and not definition.disallowed:
        return definition
    listed = [tool for entry in definition.tools or () for tool in meant_by(entry)]
    if definition.tools is None:
        listed = list(offered_tools)
    disallowed = {tool for entry in definition.disallowed for tool in meant_by(entry.partition("(")[0])}
    return replace(definition, tools=tuple(tool for tool in dict.fromkeys(listed) if tool not in disallowed))


def review(definition: AgentDefinition, offered_tools: Sequence[str]) -> list[Remark]:
    """What would go wrong in silence: Claude Code refuses an agent with unknown tools, and still reports success."""
    remarks = [
        Remark("error", _unknown_tool(tool, offered_tools))
        for tool in with_full_names(definition, offered_tools).tools or ()
        if tool not in offered_tools
    ]
    return remarks + [Remark("warning", warning) for warning in warnings_in(definition, offered_tools)]


def warnings_in(definition: AgentDefinition, offered_tools: Sequence[str]) -> list[str]:
    """Where a file that can run does not do what its writer meant."""
    warnings, unknown = [], []
    for key in definition.dropped_keys:
        if key in PASSED_ON:
            warnings.append(f"There are several `{key}:` lines, and only the last counts. Write one.")
        elif re.sub(r"[-_ ]", "", key.lower()) in MEANT_AS_TOOLS:
            warnings.append(f"`{key}:` is not read. Write `tools:`.")
        else:
            unknown.append(key)
    if definition.tools is None:
        warnings.append("There is no `tools:` line, so this agent gets every tool.")
    elif not definition.tools:
        warnings.append("The `tools:` list is empty, so this agent can look at nothing.")
    if unknown:
        warnings.append(f"Not passed on to a run: {', '.join(unknown)}. Only {', '.join(PASSED_ON)} are.")
    for entry in definition.dropped_tools:
        tool = entry.partition("(")[0]
        gets = "no such tool" if NEVER_GIVEN.fullmatch(tool) else f"all of {tool}, confined to its copy"
        warnings.append(f"For `{entry}`, a run gives {gets}.")
    listed = with_full_names(definition, offered_tools).tools
    for tool in offered_tools:
        if listed is not None and tool not in listed and _is_called_for(short_name(tool), definition.body):
            warnings.append(f"The instructions call `{short_name(tool)}`, which is not on the `tools:` line.")
    return warnings


def _is_called_for(tool: str, instructions: str) -> bool:
    """A name such as Read is also a plain word, so that kind counts only in backticks."""
    written = rf"(?:\b|__){re.escape(tool)}\b" if "_" in tool else f"`{re.escape(tool)}`"
    name = re.compile(rf"{written}(?!`? (?:calls|results?|output)\b)")  # "the `x` calls" are somebody else's
    found = ((sentence, name.search(sentence)) for sentence in SENTENCE_BREAK.split(instructions))
    return any(match and not DENIAL.search(sentence[: match.start()]) for sentence, match in found)


def require_runnable(definition: AgentDefinition, offered_tools: Sequence[str], origin: str) -> AgentDefinition:
    """Returns it with `*` and `mcp__server` written out, because old versions of Claude Code take only full names."""
    definition = with_full_names(definition, offered_tools)
    for remark in review(definition, offered_tools):
        if remark.level == "error":
            raise BadInput(f"{origin}: {remark.text}")
    return definition


def _unknown_tool(tool: str, offered_tools: Sequence[str]) -> str:
    full_names = {short_name(full): full for full in offered_tools}
    if tool in full_names:
        return f"`{tool}` needs its full name, `{full_names[tool]}`."
    if close := difflib.get_close_matches(tool.split("__")[-1].lower(), full_names, n=1):
        return f"`{tool}` is not a tool here; did you mean `{full_names[close[0]]}`?"
    return f"`{tool}` is not a tool here; choose from {', '.join(offered_tools) or 'none'}."
