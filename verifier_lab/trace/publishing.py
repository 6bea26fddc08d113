"""Taking what is private out of a run before it is shared: home paths, keys, and the user's own set-up.

Keys are known by their shape, so one of an unknown shape stays. Read what you publish.
"""

import json
import re
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple


class Rule(NamedTuple):
    what: str
    clues: tuple[str, ...]  # lower case; text with none of them is not searched, which is most text
    pattern: re.Pattern[str]
    replacement: str


KEY = "[key removed]"
SECRET_WORDS = ("api_key", "api-key", "apikey", "access_key", "private_key", "secret", "token", "passw")
SECRET_NAME = r"(?:api[_-]?key|access_key|private_key|secret(?:_key)?|token|passw(?:or)?d)"
NAME = r"[^\s/\\\"'`:;,<>|()\[\]]+"
RULES = (
    Rule(
        "set-up note",  # Claude Code lists the user's skills, connectors and memory files in these
        ("<system-reminder>",),
        re.compile(r"<system-reminder>.*?(?:</system-reminder>|\Z)", re.DOTALL),
        "",
    ),
    Rule("key", ("-----begin",), re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:KEY-----|\Z)", re.DOTALL), KEY),
    Rule(
        "key",
        ("k-", "k_", "gh", "pat_", "pat-", "xox", "akia", "asia", "aiza", "hf_", "npm_", "pypi-", "eyj"),
        re.compile(
            r"(?:(?<![A-Za-z0-9])|(?<=\\[nt]))(?:sk-[\w-]{16,}|[sr]k_(?:live|test)_\w{10,}|gh[pousr]_\w{20,}"
            r"|github_pat_\w{20,}|glpat-[\w-]{16,}|xox[a-z]-[\w-]{10,}|A[KS]IA[A-Z0-9]{16}|AIza[\w-]{30,}"
            r"|(?:hf|npm)_[A-Za-z0-9]{30,}|pypi-[\w-]{40,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]+)"
        ),
        KEY,
    ),
    Rule("key", ("bearer ", "basic "), re.compile(r"\b(Bearer |Authorization: Basic )[\w.~+/=-]{12,}"), rf"\1{KEY}"),
    Rule("key", ("://",), re.compile(r"(://[^\s:/@]{1,99}:)[^\s/@]{1,199}(?=@)"), rf"\1{KEY}"),
    Rule(
        "key",
        SECRET_WORDS,
        re.compile(rf"({SECRET_NAME}\\?[\"']? ?[:=] ?\\?[\"']?)(?!\[key)[^\s\"'\\,;&]{{8,}}", re.IGNORECASE),
        rf"\1{KEY}",
    ),
    Rule(
        "home path",
        ("users", "/home/", "-home-", "/root"),
        re.compile(
            rf"(?:\b|(?<=\\[nt]))[A-Za-z]:[\\/]+Users[\\/]+(?:{NAME}(?: {NAME}){{1,2}}(?=[\\/])|{NAME})"
            rf"|(?:(?<![\w.])|(?<=\\[nt]))(?:(?:/mnt)?/[a-z](?=/Users))?(?:/(?:home|Users)/{NAME}|/root\b)"
            r"|(?<=[/\\])(?:[A-Z]-)?-(?:home|Users)-[^\s/\\-]+"  # Claude Code names a project's folder after its path
        ),
        "~",
    ),
)
SECRET_FIELD = re.compile(rf"{SECRET_NAME}$", re.IGNORECASE)
# Fields of Claude Code's own lines that describe the user's machine, not the run.
PERSONAL_FIELDS = frozenset(
    {"cwd", "original_cwd", "additional_directories", "memory_paths", "messaging_socket_path", "output_file"}
    | {"skills", "slash_commands", "terminal_slash_commands", "plugins", "agents", "apiKeySource"}
)


class Scrubber:
    def __init__(self) -> None:
        self.removed: Counter[str] = Counter()
        home = str(Path.home())  # it may be somewhere unusual
        own = Rule("home path", (home.lower()[-4:],), re.compile(rf"(?<![\w.]){re.escape(home)}(?!\w)"), "~")
        self._rules = (*RULES, own) if len(home) > 4 else RULES

    def suspects(self, text: str) -> list[Rule]:
        lowered = text.lower()
        return [rule for rule in self._rules if any(clue in lowered for clue in rule.clues)]

    def clean(self, value: Any) -> Any:
        """A copy of decoded JSON with every string in it scrubbed."""
        match value:
            case str():
                for rule in self.suspects(value):
                    value, count = rule.pattern.subn(rule.replacement, value)
                    self.removed[rule.what] += count
                return value
            case list() | tuple():
                return [self.clean(each) for each in value]
            case dict():
                return {self.clean(name): self._clean_field(name, each) for name, each in value.items()}
        return value

    def _clean_field(self, name: str, value: Any) -> Any:
        if isinstance(value, str) and value and SECRET_FIELD.search(name):
            self.removed["key"] += 1
            return KEY
        return self.clean(value)


def publishable(output: bytes) -> bytes:
    """A stream-json run with nothing local in it. Lines that are not JSON, such as banners, are left out."""
    scrubber, run_folder, lines = Scrubber(), "", []
    for line in output.decode(errors="replace").split("\n"):
        try:
            message = json.loads(line.replace(run_folder + "/", "") if run_folder else line)
        except ValueError:
            continue
        if not isinstance(message, dict) or str(message.get("subtype")).startswith("hook_"):
            continue
        if message.get("type") == "system":
            run_folder = message.get("cwd", run_folder)
            message = {name: value for name, value in message.items() if name not in PERSONAL_FIELDS}
        lines.append(json.dumps(scrubber.clean(message), separators=(",", ":")) + "\n")
    return "".join(lines).encode()
