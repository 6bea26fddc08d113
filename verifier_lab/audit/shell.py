"""What a shell command looked at and changed. It knows the usual programs; any other is compared by its words."""

import posixpath
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from msgspec.structs import replace

from verifier_lab.audit.actions import (
    FILE_NAME,
    NAMES_ONLY,
    OWN_CODE,
    SOME_FILE,
    WHOLE_FILE,
    Action,
    Lines,
    Look,
    address_look,
    file_look,
    path_of,
    search_look,
)
from verifier_lab.audit.suites import is_install, suite_of

NEEDS_PARSING = re.compile(r"[\"'|&;<>\\\n()]")
HERE_DOCUMENT = re.compile(r"<<-?\s*(['\"]?)(\w+)\1([^\n]*)\n.*?(?:\n\s*\2\b|\Z)", re.DOTALL)
TOKEN = re.compile(
    r"""#[^\n]*|\d?>&\d|[\d&]?>>?|&&|\|\||[|;&\n<()]|(?:"(?:[^"\\]|\\.)*+"|'[^']*+'|\\.|[^\s|;&<>()"'\\])++""",
    re.DOTALL,
)
QUOTES = re.compile(r""""((?:[^"\\]|\\.)*)"|'([^']*)'""", re.DOTALL)
SEPARATORS = {"&&", "||", ";", "&", "\n", "(", ")"}
LAUNCHERS = re.compile(
    r"(?:(?:\w+=\S*|sudo|time|env|npx|bunx|timeout \S+|(?:uv|poetry|pipenv) run|(?:mise|bundle|pnpm|npm) exec(?: --)?"
    r"|\S*python[\d.]* -m|(?:ba)?sh(?= [^-])|if|then|else|do|\{|!) )+"
)
FORMATTERS = {"gofmt", "goimports", "rustfmt", "prettier", "black", "isort"}
FORMAT_TASKS = {"fmt", "format"}
INTERPRETER = re.compile(r"python[\d.]*|node|deno|bun|tsx|ruby|perl|php|Rscript|julia")
CODE_FLAGS = {"-c", "-e", "-p", "-r", "--eval", "eval", "-"}
DATABASES = {"sqlite3", "psql", "mysql", "duckdb"}
# Flags that change how much is printed, not what is done.
NOISE = {"-q", "-qq", "-v", "-vv", "--quiet", "--verbose", "--silent", "--no-pager", "--no-color", "--color", "--"}
ABOUT_ITSELF = (["--version"], ["version"], ["--help"])
SILENT = {
    *("cd", "echo", "printf", "pwd", "export", "source", ".", "set", "sleep", "true", "exit", "mkdir", "chmod"),
    *("which", "date", "whoami", "env", "uname", "for", "while", "done", "fi", "}", "continue"),
    *("read", "seq", "basename", "dirname", "realpath", "mktemp"),
}
LISTERS = {"ls", "find", "fd", "tree", "dir", "du", "stat", "file", "test", "[", "[[", "Get-ChildItem"}
READS = {"cat", "less", "more", "nl", "bat", "type", "Get-Content", "head", "tail"}
READS_WITH_A_SCRIPT = {"sed", "awk", "jq"}
SEARCHES = {"grep", "egrep", "rg"}
SEARCH_FLAG_WITH_A_VALUE = re.compile(
    r"-[gtjM]|-[a-zA-Z]*[ABCm]"
    r"|--(?:include|exclude(?:-dir)?|glob|type|(?:after-|before-)?context|max-(?:count|depth|columns))"
)
FETCHES = {"curl", "wget"}
CHANGES = {"rm", "mv", "cp", "touch", "patch", "tee"}
GIT_CHANGES = {"apply", "checkout", "switch", "restore", "reset", "stash", "merge", "rebase", "pull", "revert"}
GIT_APPLY_REPORTS = {"--check", "--stat", "--numstat", "--summary"}
GIT_NAMES_FLAGS = ("--stat", "--name-only", "--name-status", "--shortstat", "--numstat", "--no-patch", "--quiet")
KNOWN = {*SILENT, *LISTERS, *READS, *READS_WITH_A_SCRIPT, *SEARCHES, *FETCHES, *CHANGES, "git", "gh", "wc"}
HEAD_LINES = re.compile(r"head(?: (?:-n ?|-)(\d{1,9}))?(?: [^-]|$)")
SED_LINES = re.compile(r"sed -n (\d{1,9})(?:,(\d{1,9}))?p(?: |$)")


class Command(NamedTuple):
    words: list[str]
    targets: list[str]  # the files that its output goes to


@lru_cache(maxsize=4096)
def shell_action(line: str) -> Action:
    if not NEEDS_PARSING.search(line):
        return _simple(line.split(), "")
    actions: list[Action] = []
    folder = ""
    for first, *filters in _pipelines(line):
        if first.words[:1] == ["cd"] and first.words[1:]:
            folder = _inside(folder, first.words[1])
        action = _simple(first.words, folder)
        for command in filters:
            action = _filtered(action, command.words, folder)
        targets = [target for command in (first, *filters) for target in command.targets]
        targets += [
            word for command in filters if command.words[:1] == ["tee"] for word in _operands(command.words[1:])
        ]
        outputs = [_inside(folder, target) for target in targets if not target.startswith("/dev/")]
        actions += [action, Action(writes=_named(outputs), outputs=tuple(outputs))]
    if NAMES_ONLY in actions and not any(action.looks or action.writes for action in actions):
        return NAMES_ONLY
    return Action(
        looks=tuple(look for action in actions for look in action.looks),
        writes=tuple(path for action in actions for path in action.writes),
        outputs=tuple(path for action in actions for path in action.outputs),
    )


def other_output(line: str) -> tuple[set[str], int]:
    """The lines that it prints with `echo`, and how many of its other commands print something."""
    commands = [pipeline[0].words for pipeline in _pipelines(line) if pipeline[0].words]
    echoed = {" ".join(words[1:]).strip() for words in commands if words[0] == "echo"}
    return echoed, sum(words[0] not in SILENT for words in commands)


def _pipelines(line: str) -> Iterator[list[Command]]:
    pipeline = [Command([], [])]
    redirects = False
    for token in [*TOKEN.findall(HERE_DOCUMENT.sub(r"\3", line).replace("\\\n", " ")), ";"]:
        if token in SEPARATORS:
            yield pipeline
            pipeline = [Command([], [])]
        elif token == "|":
            pipeline.append(Command([], []))
        elif token.lstrip("012&") in (">", ">>"):
            redirects = True
        elif token != "<" and ">&" not in token[:3] and not token.startswith("#"):
            words = pipeline[-1].targets if redirects else pipeline[-1].words
            words.append(QUOTES.sub(lambda quoted: quoted[1] or quoted[2] or "", token))
            redirects = False


def _filtered(action: Action, words: list[str], folder: str) -> Action:
    """A later part of a pipe trims what the first part saw, unless it is handed names to work on."""
    program = "".join(words[:1])
    if program == "xargs":
        return _on_found_files(words[1:], folder)
    if program == "tee":
        return action
    looks: list[Look] = []
    for look in action.looks:
        if look.sort == "diff" and program == "wc":
            return NAMES_ONLY
        if look.sort == "file" and (program in SEARCHES or program == "wc"):
            looks += _simple([*words, look.key], "").looks
        elif look.sort == "file":
            looks.append(replace(look, lines=_lines_shown(words) if look.lines == WHOLE_FILE else None))
        else:
            looks.append(look)
    return replace(action, looks=tuple(looks))


def _on_found_files(words: list[str], folder: str) -> Action:
    """What `xargs` or `find -exec` runs, on files that the line does not name."""
    for at, word in enumerate(words):
        if word in SEARCHES:
            return _search([each for each in words[at + 1 :] if each not in ("{}", "+", "\\;")], folder)
        if word in READS:
            return Action((file_look("$found"),))
        if word in CHANGES or word == "sed":
            return Action(writes=(SOME_FILE,))
    return NAMES_ONLY


def _simple(words: list[str], folder: str) -> Action:
    line = " ".join(words)
    launcher = LAUNCHERS.match(f"{line} ")
    if launcher:
        words = words[launcher[0].count(" ") :]
        line = line[launcher.end() :]
    if not words or words[0].startswith("#"):
        return Action()
    program = words[0].rpartition("/")[2]
    rest = words[1:]
    if program not in KNOWN:
        return _other_program(program, rest, line, folder)
    if program in SILENT:
        return Action()
    if program in LISTERS:
        return _on_found_files(rest[rest.index("-exec") :], folder) if "-exec" in rest else NAMES_ONLY
    if program == "git":
        return _git(rest, folder)
    if program == "gh":
        return _github(rest)
    if program in SEARCHES:
        return _search(rest, folder)
    operands = _operands(rest)
    files = [_inside(folder, word) for word in operands]
    if program in FETCHES:
        return Action(tuple(address_look(word) for word in operands if "://" in word or word.startswith("localhost")))
    if program in CHANGES:
        return Action(writes=_named(files[-1:] if program == "cp" else files) or (SOME_FILE,))
    if program == "sed" and any(word.startswith(("-i", "--in-place")) for word in rest):
        return Action(writes=_named(files[1:]))
    if program == "wc":  # a count says something of the contents, and shows none
        return Action(tuple(search_look("(count)", file) for file in files))
    if program in READS_WITH_A_SCRIPT:
        files = files[1:]
    return Action(tuple(file_look(file, _lines_shown([program, *rest])) for file in files))


def _other_program(program: str, rest: list[str], line: str, folder: str) -> Action:
    # The folder counts only where it is named from here: `cd /project` is usually where the agent already is.
    where = "" if folder.startswith(("/", "~")) else folder
    suite = suite_of(program, rest, where)
    runs_tests = suite is not None and suite.purpose == "test"  # as `pytest -k format` does
    is_formatter = not runs_tests and (program in FORMATTERS or not FORMAT_TASKS.isdisjoint(rest[:2]))
    if rest in ABOUT_ITSELF or (is_formatter and "--check" not in rest) or is_install(program, rest):
        return Action()
    writes = (SOME_FILE,) if "--fix" in rest else ()
    if suite:
        return Action((Look("suite", suite.runner, suite=suite),), writes)
    runs = _what_it_runs(program, rest, line, folder)
    files: tuple[str, ...] = ()
    if "-" in line or "/" in line or "." in line:  # or no word has a flag or a path to tidy
        rest = [word.removeprefix("./").rstrip("/") for word in rest if word not in NOISE]
        files = tuple(_inside(folder, word) for word in rest if FILE_NAME.fullmatch(word))
    key = " ".join([where, program.replace("python3", "python"), *sorted(rest)])
    return Action((Look("command", key, files, runs=runs),), writes)


def _what_it_runs(program: str, rest: list[str], line: str, folder: str) -> str:
    """OWN_CODE, the path of a script, or nothing if the line does not say."""
    if program in DATABASES:
        return OWN_CODE if "select " in line.lower() else ""
    script = line.partition(" ")[0]
    if INTERPRETER.fullmatch(program):
        # With neither a flag nor a script, its code comes from a here-document.
        script = next((word for word in rest if word in CODE_FLAGS or not word.startswith("-")), "-")
        if script in CODE_FLAGS:
            return OWN_CODE
    if rest[:1] == ["run"] and rest[1:] and not FILE_NAME.fullmatch(script):  # as in `go run try.go`
        script = rest[1]
    return _inside(folder, script) if FILE_NAME.fullmatch(script) else ""


def _lines_shown(words: list[str]) -> Lines | None:
    line = " ".join(words)
    if head := HEAD_LINES.match(line):
        return 1, int(head[1] or 10)
    if sed := SED_LINES.match(line):
        return int(sed[1]), int(sed[2] or sed[1])
    return WHOLE_FILE if "".join(words[:1]) in READS - {"head", "tail"} else None


def _search(words: list[str], folder: str) -> Action:
    if "--files" in words:
        return NAMES_ONLY
    operands = [
        word
        for before, word in pairwise(["", *words])
        if not word.startswith("-") and not SEARCH_FLAG_WITH_A_VALUE.fullmatch(before)
    ]
    pattern, *places = operands or [""]  # a pattern may be a number, or empty
    with_context = any(word.startswith(("-A", "-B", "-C")) for word in words)
    places = [_inside(folder, place) for place in places] or [folder]
    return Action(tuple(search_look(pattern, place, with_context=with_context) for place in places))


def _git(words: list[str], folder: str) -> Action:
    while words[:1] in (["-C"], ["-c"], ["--no-pager"]):
        words = words[1:] if words[0] == "--no-pager" else words[2:]
    verb = "".join(words[:1])
    rest = words[1:]
    if verb in GIT_CHANGES:
        return _git_change(verb, rest, folder)
    if verb in ("rm", "mv"):
        return _simple(words, folder)
    if verb == "grep":
        return _search(rest, folder)
    if verb == "blame":
        return Action(tuple(file_look(_inside(folder, word), None) for word in _operands(rest)[-1:]))
    at_a_revision = [word.partition(":")[2] for word in _operands(rest) if word.find(":") > 0]
    if verb == "show" and at_a_revision:  # as in `git show main:a.py`
        return Action(tuple(map(file_look, at_a_revision)))
    shows_lines = verb in ("diff", "show") or (verb in ("log", "diff-tree") and "-p" in rest)
    if not shows_lines or ("-p" not in rest and any(word.startswith(GIT_NAMES_FLAGS) or word == "-s" for word in rest)):
        return Action() if verb in ("add", "commit", "push", "fetch", "config") else NAMES_ONLY
    key = " ".join(["git", verb, *sorted(word for word in rest if word not in NOISE)])
    if "--" in rest:
        named = rest[rest.index("--") + 1 :]
    else:  # a word may be a revision, such as main...HEAD or v1.2
        named = [
            word for word in _operands(rest) if ".." not in word and (FILE_NAME.fullmatch(word) or word[-1] == "/")
        ]
    paths = tuple(_inside(folder, word) for word in named if not word.startswith(":"))
    return Action((Look("diff", key, () if "." in named else paths),))


def _git_change(verb: str, rest: list[str], folder: str) -> Action:
    only_reports = verb == "apply" and "--apply" not in rest and not GIT_APPLY_REPORTS.isdisjoint(rest)
    keeps_files = "".join(rest[:1]) in ("-b", "-c", "list", "show", "drop", "clear", "--staged")
    if only_reports or keeps_files or (verb == "reset" and "--hard" not in rest):
        return Action()  # the files stay as they are
    if verb == "restore" or (verb == "checkout" and "--" in rest):
        return Action(writes=_named([_inside(folder, word) for word in _operands(rest)]))
    return Action(writes=(SOME_FILE,))


def _github(words: list[str]) -> Action:
    key = " ".join(["gh", *words])
    verb = "".join(words[1:2])
    if verb == "list" or "--name-only" in words:
        return NAMES_ONLY
    if verb == "diff":
        return Action((Look("diff", key),))
    if verb == "checkout":
        return Action(writes=(SOME_FILE,))
    return Action((Look("address", key),)) if verb in ("view", "checks") or words[:1] == ["api"] else Action()


def _operands(words: list[str]) -> list[str]:
    return [word for word in words if word and not word.startswith("-") and not word.lstrip("+").isdigit()]


def _named(paths: list[str]) -> tuple[str, ...]:
    """A folder, a wildcard or a variable does not say which files were written."""
    return tuple(path if FILE_NAME.fullmatch(path) else SOME_FILE for path in paths)


def _inside(folder: str, path: str) -> str:
    return path_of(posixpath.join(folder, path))
