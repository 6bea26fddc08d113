"""What a shell command looked at and changed. It knows the usual programs; any other is compared by its words."""

import posixpath
import re
from collections.abc import Iterator

from verifier_lab.audit.actions import FILE_NAME, SOME_FILE, Action, Look, address_look, file_look, path_of, search_look

NEEDS_PARSING = re.compile(r"[\"'|&;<>\\\n()]")
HERE_DOCUMENT = re.compile(r"<<-?\s*(['\"]?)(\w+)\1([^\n]*)\n.*?(?:\n\s*\2\b|\Z)", re.DOTALL)
TOKEN = re.compile(
    r"""\d?>&\d|[\d&]?>>?|&&|\|\||[|;&\n<()]|(?:"(?:[^"\\]|\\.)*+"|'[^']*+'|\\.|[^\s|;&<>()"'\\])++""", re.DOTALL
)
QUOTES = re.compile(r""""((?:[^"\\]|\\.)*)"|'([^']*)'""", re.DOTALL)
SEPARATORS = {"&&", "||", ";", "&", "\n", "(", ")"}
LAUNCHERS = re.compile(r"(?:(?:\w+=\S*|sudo|time|env|npx|timeout \S+|(?:uv|poetry|pipenv) run|\S*python[\d.]* -m) )+")
# Flags that change how much is printed, not what is done.
NOISE = {"-q", "-qq", "-v", "-vv", "--quiet", "--verbose", "--silent", "--no-pager", "--no-header", "--no-color", "--"}
NOISE_STARTS = ("--tb=", "--color")
SILENT = {"cd", "echo", "printf", "pwd", "export", "source", ".", "set", "sleep", "true", "mkdir", "chmod", "which"}
READS = {"cat", "head", "tail", "less", "more", "nl", "wc", "bat", "type", "Get-Content"}
READS_WITH_A_SCRIPT = {"sed", "awk", "jq"}
SEARCHES = {"grep", "egrep", "rg"}
FETCHES = {"curl", "wget"}
CHANGES = {"rm", "mv", "cp", "touch", "patch", "tee"}
GIT_CHANGES = {"apply", "checkout", "switch", "restore", "reset", "stash", "merge", "rebase", "pull", "revert"}
GIT_SILENT = {"add", "commit", "push", "config", "rev-parse", "branch"}
NAMES_ONLY = {"--stat", "--name-only", "--name-status", "--shortstat", "--numstat"}
KNOWN = {*SILENT, *READS, *READS_WITH_A_SCRIPT, *SEARCHES, *FETCHES, *CHANGES, "git"}


def shell_action(command: str) -> Action:
    if not NEEDS_PARSING.search(command):
        return _simple(command.split(), "")
    looks: list[Look] = []
    writes: list[str] = []
    folder = ""
    for words, targets, is_piped in _simple_commands(command):
        writes += [_inside(folder, target) for target in targets if not target.startswith("/dev/")]
        if words[:1] == ["cd"] and words[1:]:
            folder = _inside(folder, words[1])
        action = _simple(words, folder)
        writes += action.writes
        looks += () if is_piped else action.looks  # a later part of a pipe only trims what the first part saw
    return Action(tuple(looks), tuple(writes))


def _simple_commands(command: str) -> Iterator[tuple[list[str], list[str], bool]]:
    """The words of each command, the files that its output goes to, and whether a pipe feeds it."""
    words: list[str] = []
    targets: list[str] = []
    is_piped = redirects = False
    for token in [*TOKEN.findall(HERE_DOCUMENT.sub(r"\3", command).replace("\\\n", " ")), ";"]:
        if token in SEPARATORS or token == "|":
            if words or targets:
                yield words, targets, is_piped
            words, targets, is_piped = [], [], token == "|"
        elif token.lstrip("012&") in (">", ">>"):
            redirects = True
        elif token != "<" and ">&" not in token[:3]:
            (targets if redirects else words).append(QUOTES.sub(lambda quoted: quoted[1] or quoted[2] or "", token))
            redirects = False


def _simple(words: list[str], folder: str) -> Action:
    if launcher := LAUNCHERS.match(line := " ".join(words)):
        words = words[launcher[0].count(" ") :]
    if not words or words[0].startswith("#"):
        return Action()
    program, rest = words[0].rpartition("/")[2], words[1:]
    if program not in KNOWN:
        if "-" in line or "/" in line:  # or no word has a flag or a path to tidy
            kept = (word for word in rest if word not in NOISE and not word.startswith(NOISE_STARTS))
            rest = [word.removeprefix("./").rstrip("/") for word in kept]
        # The folder counts only where it is named from here: `cd /project` is usually where the agent already is.
        where = "" if folder.startswith(("/", "~")) else folder
        key = " ".join([where, program.replace("python3", "python"), *sorted(rest)])
        return Action((Look("command", key),), (SOME_FILE,) if "--fix" in rest else ())
    operands = [word for word in rest if not word.startswith("-") and not word.isdigit()]
    files = [_inside(folder, word) for word in operands]
    if program in SILENT:
        return Action()
    if program == "git":
        return _git(rest, folder)
    if program in FETCHES:
        return Action(tuple(address_look(word) for word in operands if "://" in word or word.startswith("localhost")))
    if program in CHANGES:
        return Action(writes=tuple(files[-1:] if program == "cp" else files) or (SOME_FILE,))
    if program == "sed" and any(word.startswith(("-i", "--in-place")) for word in rest):
        return Action(writes=tuple(files[-1:]))
    if program in SEARCHES:
        return Action(tuple(search_look("".join(operands[:1]), place) for place in files[1:] or [folder]))
    return Action(tuple(map(file_look, files[program in READS_WITH_A_SCRIPT :])))


def _git(words: list[str], folder: str) -> Action:
    while words[:1] in (["-C"], ["-c"], ["--no-pager"]):
        words = words[1:] if words[0] == "--no-pager" else words[2:]
    verb, rest = "".join(words[:1]), words[1:]
    if verb in GIT_CHANGES:
        return Action(writes=(SOME_FILE,))
    if verb in GIT_SILENT:
        return Action()
    key = " ".join(["git", verb, *sorted(word for word in rest if word not in NOISE)])
    shows_lines = (verb in ("diff", "show") or "-p" in rest) and NAMES_ONLY.isdisjoint(rest)
    if not shows_lines:
        return Action((Look("history" if verb in ("diff", "show", "log", "status", "blame") else "command", key),))
    # Before `--`, a word may be a revision such as main...HEAD or v1.2.
    named = (
        rest[rest.index("--") + 1 :] if "--" in rest else [w for w in rest if FILE_NAME.fullmatch(w) and ".." not in w]
    )
    paths = tuple(_inside(folder, word) for word in named if not word.startswith(":"))
    return Action((Look("diff", key, () if "." in paths else paths),))


def _inside(folder: str, path: str) -> str:
    return path_of(posixpath.join(folder, path))
