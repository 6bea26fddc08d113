"""The deny rules of Claude Code's settings. They only ever restrict, so a run keeps them."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from pathspec import GitIgnoreSpec

from verifier_lab.agents.claude_settings import rules_in
from verifier_lab.common.files import read_json_object
from verifier_lab.common.git import parents_in_the_repository

PROJECT_SETTINGS = (".claude/settings.json", ".claude/settings.local.json")
COMMAND_RULE = re.compile(r"Bash\((.*)\)", re.DOTALL)
BETWEEN_COMMANDS = re.compile(r"[;&|()`\n]")
FILE_RULE = re.compile(r"(Read|Edit|Write)\((.*)\)")


def project_rules(folder: Path) -> tuple[str, ...]:
    """With each path into the project written as `./path`, which holds in a copy too."""
    rules = []
    for owner in (folder, *parents_in_the_repository(folder)):
        for name in PROJECT_SETTINGS:
            rules += [_for_a_copy(rule, owner, folder) for rule in rules_in(read_json_object(owner / name))]
    return tuple(dict.fromkeys(rules))


def readable(names: Iterable[str], rules: Iterable[str], folder: Path) -> Iterator[str]:
    """A file that agents may not read is best left out of the copy, where Bash or a server could still read it."""
    paths = [rule.removeprefix("Read(").removesuffix(")") for rule in rules if rule.startswith("Read(")]
    denied = GitIgnoreSpec.from_lines(re.sub(r"^\./", "/", path) for path in paths if not path.startswith("//"))
    from_the_top = GitIgnoreSpec.from_lines(path[1:] for path in paths if path.startswith("//"))
    return (name for name in names if not denied.match_file(name) and not from_the_top.match_file(folder / name))


def rule_against(command: str, rules: Iterable[str]) -> str | None:
    """The first rule, such as `Bash(rm:*)`, that forbids this shell command.

    A rule counts from any word on, so no list of wrappers such as `xargs`, `env` or `sh -c` is needed. The price is
    that `echo rm` is refused too.
    """
    parts = [command, *BETWEEN_COMMANDS.split(command.replace("\\\n", ""))]
    texts = [_plain(text) for part in parts for text in (part, re.split(r"\d?[<>#]", part)[0])]
    for rule in rules:
        if (match := COMMAND_RULE.fullmatch(rule)) and any(map(_as_pattern(match[1]).search, texts)):
            return rule
    return None


def _as_pattern(rule: str) -> re.Pattern[str]:
    words, has_more = re.subn(r"[: ]\*$", "", _plain(rule))
    start = r"(?:^|[ /=])"  # also `/bin/rm`
    return re.compile(start + ".*".join(map(re.escape, words.split("*"))) + (r"(?: |$)" if has_more else "$"))


def _plain(text: str) -> str:
    return " ".join(re.sub(r"""["'\\]""", "", text).split())


def _for_a_copy(rule: str, owner: Path, folder: Path) -> str:
    """`owner` is the folder whose settings hold the rule: the lab's own, or one around it."""
    match = FILE_RULE.fullmatch(rule)
    if not match:
        return rule
    tool, path = match.groups()
    if path.startswith("~/"):
        path = f"/{Path.home().as_posix()}{path[1:]}"
    if path.startswith("//"):  # from the top of the disk
        path = re.sub(rf"^/{re.escape(folder.as_posix())}/", "./", path)
    elif path.startswith("/"):  # from the top of the project
        path = f".{path}"
    if owner != folder:
        path = re.sub(rf"^(\./)?{re.escape(folder.relative_to(owner).as_posix())}/", "./", path)
    return f"{tool}({path})"
