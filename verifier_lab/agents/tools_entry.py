"""Changing the `tools:` entry of an agent file, and leaving every comment and other line as it was typed."""

import re
from collections.abc import Sequence
from contextlib import suppress

import yaml
from msgspec.structs import replace

from verifier_lab.agents.definition import BARE_VALUE, FRONTMATTER, parse_definition
from verifier_lab.errors import BadInput

COMMENT = re.compile(r"#.*")  # no tool has this sign in its name


def with_tools(text: str, tools: Sequence[str]) -> str:
    """The result is read back, so a change that would mean anything else is refused."""
    wanted = replace(parse_definition(text), tools=tuple(tools))
    if parts := FRONTMATTER.match(text, len(text) - len(text.lstrip())):
        with suppress(BadInput, yaml.YAMLError):
            changed = text[: parts.start("head")] + _change_head(parts["head"], tools) + text[parts.end("head") :]
            read_back = parse_definition(changed)
            if set(read_back.tools or ()) == set(tools) and replace(read_back, tools=wanted.tools) == wanted:
                return changed
    raise BadInput("The `tools:` entry is written in a way that a tick cannot change. Edit it in the box.")


def _change_head(head: str, tools: Sequence[str]) -> str:
    entries = _entries(head)
    found = [(key, value) for key, value in entries if key.value == "tools"]
    if not found:
        return f"{head}{' ' * entries[0][0].start_mark.column}tools: {', '.join(tools) or '[]'}\n"
    key, value = found[-1]  # of several, the last counts
    if isinstance(value, yaml.SequenceNode) and not value.flow_style:
        changed = _change_lines(head, value.value, tools)
        after_colon = head.index(":", key.end_mark.index) + 1
        return changed if tools else f"{changed[:after_colon]} []{changed[after_colon:]}"
    return _change_value(head, key, value, tools)


def _entries(head: str) -> list[tuple[yaml.Node, yaml.Node]]:
    """Each key and value, with its place. What only Claude Code reads is first covered, letter for letter."""
    head = head.replace("\xa0", " ")
    try:
        mapping = yaml.compose(head, yaml.BaseLoader)
    except yaml.YAMLError:
        covered = BARE_VALUE.sub(lambda line: line[0].removesuffix(line[2]) + re.sub(r"[^\s#]", "x", line[2]), head)
        mapping = yaml.compose(covered, yaml.BaseLoader)
    assert isinstance(mapping, yaml.MappingNode)  # the file has been parsed already
    return list(mapping.value)


def _change_value(head: str, key: yaml.Node, value: yaml.Node, tools: Sequence[str]) -> str:
    """For `a, b` and `[a, b]`. If the value had several lines, the comments among them move to just above it."""
    start = value.start_mark.index
    old = head[start : value.end_mark.index].rstrip()
    new = ", ".join(tools)
    if isinstance(value, yaml.SequenceNode) or not tools:
        new = f"[{new}]"
    if not old:
        new = f" {new}"
    line_start = key.start_mark.index - key.start_mark.column
    comments = "".join(f"{' ' * key.start_mark.column}{comment}\n" for comment in COMMENT.findall(old))
    return head[:line_start] + comments + head[line_start:start] + new + head[start + len(old) :]


def _change_lines(head: str, items: list[yaml.Node], tools: Sequence[str]) -> str:
    """For a list with one `- name` on each line. The comment of a line that is removed stays."""
    lines = head.split("\n")
    indent = re.split(r"\S", lines[items[0].start_mark.line])[0]
    listed = [item.value for item in items]
    after_last = items[-1].end_mark.line + 1
    lines[after_last:after_last] = [f"{indent}- {tool}" for tool in tools if tool not in listed]
    for item in reversed(items):
        if item.value not in tools:
            at = item.start_mark.line
            lines[at : at + 1] = [indent + comment for comment in COMMENT.findall(lines[at])]
    return "\n".join(lines)
