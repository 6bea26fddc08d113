"""Taking what is private out of a run before it is shared: home paths, keys, and the user's own set-up.

Keys are known by their shape, so one of an unknown shape stays. Read what you publish.
"""

import json
import re
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec


class Rule(NamedTuple):
    what: str
    clues: tuple[str, ...]  # quick patterns, in lower case; text with none of them is not searched, which is most text
    pattern: re.Pattern[str]
    replacement: str


KEY = "[key removed]"
SECRET_NAME = r"(?:apikey|[_-]key(?:_base)?|secret|token|passw(?:or)?d)"
NAME = r"[^\s/\\\"'`:;,<>|()\[\]]+"
HOME_PATH = re.compile(
    rf"(?:\b|(?<=\\[nt]))[A-Za-z]:[\\/]+[Uu]sers[\\/]+(?:{NAME}(?: {NAME}){{1,2}}(?=[\\/])|{NAME})"
    rf"|(?:(?<![\w.])|(?<=\\[nt]))(?:(?:/\w{{1,20}}){{0,2}}/(?:home|Users)/{NAME}|/root\b)"
    rf"|(?<=\w)\\{{1,2}}home\\+{NAME}"  # WSL, seen from Windows
    r"|(?<=[/\\])(?:[A-Z]-)?-(?:home|Users)-[\w.-]+"  # Claude Code names a project's folder after its path
)
STARTS_A_WORD = r"(?:(?<![A-Za-z0-9])|(?<=\\[nt]))"  # in JSON inside a string, a new line is a backslash and an n
KEY_SHAPES = (
    *(r"sk-[\w-]{16,}", r"sk_(?:live|test)_\w{10,}", r"rk_(?:live|test)_\w{10,}", r"xox[a-z]-[\w-]{10,}"),
    *(r"gh[pousr]_\w{30,}", r"github_pat_\w{20,}", r"glpat-[\w-]{16,}"),
    *(r"AKIA[A-Z0-9]{16}", r"ASIA[A-Z0-9]{16}", r"AIza[\w-]{30,}"),
    *(r"hf_[A-Za-z0-9]{30,}", r"npm_[A-Za-z0-9]{30,}", r"pypi-[\w-]{40,}", r"eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]+"),
)
RULES = (
    Rule(
        "set-up note",  # Claude Code lists the user's skills, connectors and memory files in these
        ("<system-reminder>",),
        re.compile(
            r"(?m:^)\s?<system-reminder>(?:(?!</system-reminder>).)*\Z|<system-reminder>.*?</system-reminder>",
            re.DOTALL,
        ),
        "",
    ),
    Rule("key", ("-----begin",), re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:KEY-----|\Z)", re.DOTALL), KEY),
    *(Rule("key", (shape.lower(),), re.compile(STARTS_A_WORD + shape), KEY) for shape in KEY_SHAPES),
    Rule(
        "key", ("bearer ", "basic "), re.compile(r"(?i)\b(bearer |authorization: basic )[\w.~+/=-]{12,}"), rf"\1{KEY}"
    ),
    Rule("key", ("://",), re.compile(r"(://[^\s:/@]{1,99}:)[^\s/@]{1,199}(?=@)"), rf"\1{KEY}"),
    Rule(
        "key",
        tuple(rf"{word}[\\\"' ]*[:=]" for word in ("key(?:_base)?", "secret", "token", "passw(?:or)?d")),
        re.compile(rf"({SECRET_NAME}\\?[\"']? *[:=] *\\?[\"']?)(?!\[key)[^\s\"'\\,;&]{{8,}}", re.IGNORECASE),
        rf"\1{KEY}",
    ),
    Rule("key", ("--",), re.compile(r"(--(?:password|token|secret|api-key) +)(?!\[key)[^\s\"'\\]+"), rf"\1{KEY}"),
    Rule("home path", (r"users[-/\\]", r"home[-/\\]", "/root"), HOME_PATH, "~"),
)
SECRET_FIELD = re.compile(rf"{SECRET_NAME}$", re.IGNORECASE)
# Fields of Claude Code's own lines that describe the user's machine, not the run.
PERSONAL_FIELDS = frozenset(
    {"cwd", "original_cwd", "additional_directories", "memory_paths", "messaging_socket_path", "output_file"}
    | {"skills", "slash_commands", "terminal_slash_commands", "plugins", "agents", "apiKeySource"}
)


class Scrubber:
    def __init__(self, connectors: Collection[str] = ()) -> None:
        self.removed: Counter[str] = Counter()
        home = Path.home()
        own = Rule(
            "home path", (re.escape(home.name.lower()),), re.compile(rf"(?<![\w.]){re.escape(str(home))}(?!\w)"), "~"
        )
        is_unusual = home.name and not HOME_PATH.fullmatch(str(home))
        self._rules = (own, *RULES) if is_unusual else RULES
        if connectors:  # only where a name is used as one: "github" is also just a word
            names = "|".join(
                re.escape(form)
                for name in connectors
                for form in (name, re.sub(r"[^\w-]", "_", name), re.sub(r"\W", "_", name))
            )
            mention = re.compile(rf"(mcp__|MCP server )(?:{names})(?![A-Za-z0-9-])")
            self._rules += (Rule("connector mention", ("mcp__", "mcp server"), mention, r"\1[removed]"),)

    def clean_json(self, encoded: bytes) -> bytes:
        """One look at the whole text rules out most rules, which then cost nothing for each string in it."""
        if rules := _suspects(encoded.decode(), self._rules):
            return msgspec.json.encode(self._clean(msgspec.json.decode(encoded), rules))
        return encoded

    def clean(self, value: Any) -> Any:
        """A copy of decoded JSON with every string in it scrubbed."""
        return self._clean(value, self._rules)

    def _clean(self, value: Any, rules: Sequence[Rule]) -> Any:
        match value:
            case str():
                for rule in _suspects(value, rules):
                    value, count = rule.pattern.subn(rule.replacement, value)
                    self.removed[rule.what] += count
                return value
            case list():
                return [self._clean(each, rules) for each in value]
            case dict():
                return {self._clean(name, rules): self._clean_field(name, each, rules) for name, each in value.items()}
        return value

    def _clean_field(self, name: str, value: Any, rules: Sequence[Rule]) -> Any:
        if isinstance(value, str) and value and SECRET_FIELD.search(name):
            self.removed["key"] += 1
            return KEY
        return self._clean(value, rules)


def _suspects(text: str, rules: Sequence[Rule]) -> list[Rule]:
    lowered = text.lower()
    return [rule for rule in rules if any(re.search(clue, lowered) for clue in rule.clues)]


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
