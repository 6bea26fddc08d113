"""Taking what is private out of a run before it is shared: keys, paths, names, and the user's own set-up.

Keys are known by their shape or their name, so one with neither stays. Read what you publish.
"""

import json
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from verifier_lab.privacy.patterns import HOME_PATH, KEY, RULES, SECRET_FIELD, STARTS_A_WORD, Rule, has_a_clue, names_in

MAX_NAMES = 200
LONG_TEXT_CHARS = 12  # too long to be a part of another word by chance
LETTER = r"[A-Za-z\u00c0-\u052f]"  # Latin, Greek and Cyrillic. Chinese, for one, has no spaces to mark a word's end
NEW_CAPITAL = r"(?-i:(?<=[a-z])(?=[A-Z]))"
# These say what a line or a card is. A user who is called `text` or `call` must not break the page.
STRUCTURAL_FIELDS = frozenset({"type", "subtype", "role", "view", "kind", "tone", "state", "trouble", "picture"})
# Fields of Claude Code's own lines that describe the user's machine, not the run.
PERSONAL_FIELDS = frozenset(
    {"cwd", "original_cwd", "additional_directories", "memory_paths", "messaging_socket_path", "output_file"}
    | {"skills", "slash_commands", "terminal_slash_commands", "plugins", "agents", "apiKeySource"}
)


class Scrubber:
    def __init__(self, connectors: Collection[str] = (), also: Iterable[str] = ()) -> None:
        """`also` is any other text that the user wants out."""
        self.removed: Counter[str] = Counter()
        self.found: Counter[tuple[str, str]] = Counter()  # each sort and text, for the user to look through
        self._name_rules = _word_rules("named text", also, "[removed]", _as_named_text)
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
            mention = re.compile(rf"(?:mcp__|MCP server )(?P<private>{names})(?![A-Za-z0-9-])")
            self._rules += (Rule("connector mention", ("mcp__", "mcp server"), mention, "[removed]"),)

    def learn_names(self, texts: Iterable[str]) -> None:
        """Find who the user is, from paths, prompts and logs. Those names then go wherever else they stand."""
        names = Counter(name for text in texts for name in names_in(text))
        commonest = [name for name, _ in names.most_common(MAX_NAMES)]
        self._name_rules += _word_rules("name", commonest, "[name removed]", _as_a_name)

    def clean_json(self, encoded: bytes) -> bytes:
        """One look at the whole text rules out most rules, which then cost nothing for each string in it."""
        if rules := _suspects(encoded.decode(), (*self._rules, *self._name_rules)):
            return msgspec.json.encode(self._clean(msgspec.json.decode(encoded), rules))
        return encoded

    def clean(self, value: Any) -> Any:
        """A copy of decoded JSON with every string in it scrubbed."""
        return self._clean(value, (*self._rules, *self._name_rules))

    def _clean(self, value: Any, rules: Sequence[Rule]) -> Any:
        match value:
            case str():
                for rule in _suspects(value, rules):
                    value = rule.pattern.sub(partial(self._replace, rule), value)
                return value
            case list():
                return [self._clean(each, rules) for each in value]
            case dict():
                shapes = [rule for rule in rules if rule not in self._name_rules]
                return {
                    self._clean(name, shapes): self._clean_field(
                        name, each, shapes if name in STRUCTURAL_FIELDS else rules
                    )
                    for name, each in value.items()
                }
        return value

    def _clean_field(self, name: str, value: Any, rules: Sequence[Rule]) -> Any:
        if isinstance(value, str) and value and SECRET_FIELD.search(name):
            self._note("key", value)
            return KEY
        if name == "arguments" and isinstance(value, dict):  # the user's text, even one that is called `type`
            return {self._clean(key, rules): self._clean_field(key, each, rules) for key, each in value.items()}
        return self._clean(value, rules)

    def _replace(self, rule: Rule, match: re.Match[str]) -> str:
        if rule.applies and not rule.applies(match):
            return match[0]
        start, end = match.span("private" if "private" in rule.pattern.groupindex else 0)
        self._note(rule.what, match.string[start:end])
        return match.string[match.start() : start] + rule.replacement + match.string[end : match.end()]

    def _note(self, what: str, text: str) -> None:
        self.removed[what] += 1
        self.found[what, text] += 1


def _as_a_name(name: str) -> str:
    return rf"{STARTS_A_WORD}{re.escape(name)}(?![A-Za-z0-9])"


def _as_named_text(text: str) -> str:
    """`Al` goes from `Al's`, `al_notes` and `AlSmith`, and stays in `normal`. A key goes wherever it stands."""
    pattern = re.escape(text)
    if len(text) >= LONG_TEXT_CHARS or any(character.isdigit() for character in text):
        return pattern
    if re.match(LETTER, text[0]):
        pattern = rf"(?:(?<!{LETTER})|(?<=\\[nt])|{NEW_CAPITAL}){pattern}"
    if re.match(LETTER, text[-1]):
        pattern = rf"{pattern}(?:(?!{LETTER})|{NEW_CAPITAL})"
    return pattern


def _word_rules(
    what: str, words: Iterable[str], replacement: str, as_pattern: Callable[[str], str]
) -> tuple[Rule, ...]:
    words = sorted({word.strip() for word in words} - {""}, key=len, reverse=True)
    if not words:
        return ()
    pattern = "|".join(map(as_pattern, words))
    # A clue is looked for in JSON too, where quotes and backslashes are spelled otherwise.
    clues = tuple(re.escape(max(re.split(r'["\\\s]', word.lower()), key=len)) for word in words)
    return (Rule(what, clues, re.compile(pattern, re.IGNORECASE), replacement),)


def _suspects(text: str, rules: Sequence[Rule]) -> list[Rule]:
    lowered = text.lower()
    return [rule for rule in rules if has_a_clue(lowered, rule.clues)]


def publishable(output: bytes) -> bytes:
    """A stream-json run with nothing local in it. Lines that are not JSON, such as banners, are left out."""
    scrubber = Scrubber()
    run_folder = ""
    lines = []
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
