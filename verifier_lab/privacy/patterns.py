"""What private text looks like: keys, home paths, email addresses, and the places that give a user's name away.

The rules are our own, because scanners of source code miss most of the passwords in commands, headers and addresses.
Every repeat in these patterns is bounded or cannot backtrack, so no trace can make one slow.
"""

import keyword
import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

KEY = "[key removed]"


class Rule(NamedTuple):
    """The group named `private` is what goes; without one, the whole match."""

    what: str
    clues: tuple[str, ...]  # quick patterns, in lower case; text with none of them is not searched, which is most text
    pattern: re.Pattern[str]
    replacement: str
    applies: Callable[[re.Match[str]], bool] | None = None


_compiled = cache(re.compile)


def has_a_clue(lowered: str, clues: tuple[str, ...]) -> bool:
    return any(_compiled(clue).search(lowered) for clue in clues)


# Home paths

NAME = r"[^\s/\\\"'`:;,<>|()\[\]]+"
SPACED_NAME = rf"{NAME}(?: [A-Z]{NAME}){{1,2}}(?=[\\/])|{NAME}"
GROUP = r"(?:students?|staff|faculty|users?|people|grads?|guests?)"  # a folder of homes, as on a cluster
NOT_A_DISK = r"(?!(?:api|v\d+|src|app|pages|components|static|routes|views)/)"  # `/api/v1/home/feed` is nobody's home
STARTS_A_WORD = r"(?:(?<![A-Za-z0-9])|(?<=\\[nt]))"  # in JSON inside a string, a new line is a backslash and an n
HOME_PATH = re.compile(
    rf"{STARTS_A_WORD}[A-Za-z]:[\\/]+[Uu]sers[\\/]+(?P<windows>{NAME}(?: {NAME}){{1,2}}(?=[\\/])|{NAME})"
    rf"|(?:(?<![\w.@])|(?<=\\[nt]))(?<!GET )(?<!PUT )(?<!POST )(?<!PATCH )(?<!DELETE )"
    rf"(?:(?:/{NOT_A_DISK}[\w%]{{1,20}}){{0,4}}/(?:home(?:/{GROUP}(?=/[^/]+/))?|Users)/(?P<posix>{SPACED_NAME})|/root\b)"
    rf"|(?<=\w)\\{{1,2}}home\\+(?P<wsl>{NAME})"  # WSL, seen from Windows
    r"|(?<![\w-])(?:[A-Z]-)?-(?:home|Users)-(?P<project>[\w.]+)[\w.-]*"  # Claude Code names a folder after its path
)
HOME_CLUES = (r"users[-/\\]", r"home[-/\\]", "/root")

# Names

EMAIL = re.compile(
    r"(?:(?<![\w.+\\-])|(?<=\\[nt]))(?!git@)[\w.+-]{1,64}+@"
    r"(?:[A-Za-z][\w-]{0,62}+\.){1,6}(?!png|jpe?g|svg|webp)[a-z]{2,24}\b(?!\()"
)
NAME_SOURCES = (
    (HOME_CLUES, HOME_PATH),
    (
        (": (?:(?<=author: )|(?<=commit: ))",),
        re.compile(r"(?:Author|Commit): +(?P<name>[^<>\n\\]{3,60}?) <"),
    ),  # git log
    (("-r",), re.compile(r"[-dl][-r][-w][-xs][-rwxst]{6}[@+.]? +\d+ +(?P<name>[\w.-]{1,32}) ")),  # ls -l
    (
        ("@",),
        re.compile(  # a shell's prompt
            r"(?:(?<![\w.\\-])|(?<=\\n))(?P<name>[\w.-]{1,32}+)@(?P<host>[A-Za-z][\w-]{0,62}+)"
            r"(?::[~/]| [\w~.-]{1,60}+ ?[%$]|\]\$)"
        ),
    ),
)
# Accounts that are nobody, and whose names are everyday words in code.
COMMON_ACCOUNTS = {
    *("root", "user", "users", "admin", "administrator", "runner", "ubuntu", "debian", "app", "node", "git", "dev"),
    *("test", "guest", "shared", "public", "default", "vscode", "codespace", "claude", "home", "work", "main", "agent"),
    *("student", "staff", "docker", "sandbox", "www", "data", "build", "localhost", "linuxbrew"),
}


def names_in(text: str) -> Iterator[str]:
    lowered = text.lower()
    for clues, pattern in NAME_SOURCES:
        if has_a_clue(lowered, clues):
            found = (name.strip(".") for match in pattern.finditer(text) for name in match.groups() if name)
            yield from (
                name for name in found if len(name) >= 3 and name.lower() not in COMMON_ACCOUNTS and name[0].isalpha()
            )


# Keys

# Most keys are a short word, a sign and the rest. A clue costs a pass over the text, so keys with one sign share one.
KEYS_BY_SIGN = {
    "-": {"sk": r"[\w-]{16,}", "xox[a-z]": r"[\w-]{10,}", "glpat": r"[\w-]{16,}", "pypi": r"[\w-]{40,}"},
    "_": {
        "[sr]k": r"(?:live|test)_\w{10,}",
        "gh[pousr]": r"\w{30,}",
        "github": r"pat_\w{20,}",
        "hf": "[A-Za-z0-9]{30,}",
        "npm": "[A-Za-z0-9]{30,}",
    },
}
OTHER_KEYS = (r"A(?:[KS]IA[A-Z0-9]{16}|Iza[\w-]{30,})", r"eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]+")
PASSWORD = r"pass(?:word|wd|phrase)|(?<![a-z])pwd|(?<=_)pass"
KEY_NAME = (
    r"(?:api|access|secret|account|private|auth|licen[cs]e|signing|encryption|master)[_-]?key(?:_base)?"
    r"|(?-i:_KEY)|secret|(?<!page_)(?<!next_)token|(?<=[?&])sig(?:nature)?|credentials?"
)
SECRET_FIELD = re.compile(rf"(?:{PASSWORD}|{KEY_NAME})$", re.IGNORECASE)
ASSIGNMENT = re.compile(
    rf"(?:(?P<password>{PASSWORD})|(?P<name>{KEY_NAME}))(?:\\?[\"']\]?)?"
    r"(?: *: *(?:str|string)(?= *=))? *(?P<sign>:=|[:=](?!=)) *"
    r"(?P<quote>\\?[\"'])?(?P<private>(?(quote)[^\"'\\\n]{1,400}+|[^\s\"'\\,;&]{1,400}+))",
    re.IGNORECASE,
)
CODE = re.compile(
    r"\[key|[$<{*/~]|[\w.]*[(\[]|(?:self|this|args|config|settings|os|process)\."
    r"|(?i:none|null|true|false|str|string|bytes|bool|int|undefined|password|passwd|pwd?)\W*$"
    r"|[a-z_.]{1,60}[_.](?:password|passwd|pwd?)\W*$"  # another variable: `user.password`
    r"|\)+(?:[.;:]|$)"  # the quote ended a string: `input("Password: ")`
)
# The start of `if user and password:`, whose colon assigns nothing.
CONDITION = re.compile(r"\b(?:if|elif|while|lambda)(?: not)?(?: [\w.]+ (?:and|or|in|==|!=)(?: not)?)* [\w.]*$")
CONDITION_CHARS = 120


def _is_a_secret(match: re.Match[str]) -> bool:
    """`token = tokenizer.next()` is code. A password can be any word, but a key is long, and quoted or has a digit."""
    value = match["private"]
    if CODE.match(value):
        return False
    if match["sign"] == ":" and not match["quote"]:
        before = match.string[max(0, match.start() - CONDITION_CHARS) : match.start()]
        if keyword.iskeyword(value) or CONDITION.search(before):
            return False
    if match["password"]:
        return True
    return len(value) >= 8 and (bool(match["quote"]) or match["name"].isupper() or any(map(str.isdigit, value)))


def _key(clues: tuple[str, ...], pattern: str) -> Rule:
    return Rule("key", clues, re.compile(pattern), KEY, lambda match: not match[0].endswith(("[key", KEY)))


def _keys_with(sign: str, shapes: dict[str, str]) -> Rule:
    clue = "|".join(f"(?<={word}{sign}){rest}" for word, rest in shapes.items())
    pattern = "|".join(f"{word}{sign}{rest}" for word, rest in shapes.items())
    return _key((f"{sign}(?:{clue})",), f"{STARTS_A_WORD}(?:{pattern})")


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
    _key(("-----begin",), r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:KEY-----|\Z)"),
    *(_keys_with(sign, shapes) for sign, shapes in KEYS_BY_SIGN.items()),
    *(_key((shape.lower(),), STARTS_A_WORD + shape) for shape in OTHER_KEYS),
    _key(
        ("authorization",), r"(?i)authorization\\?[\"']?: *\\?[\"']?(?:bearer|basic|token) (?P<private>[\w.~+/=-]{8,}+)"
    ),
    _key(("bearer ",), r"(?i)\bbearer (?=[\w.~+/=-]{0,200}\d)(?P<private>[\w.~+/=-]{12,}+)"),
    _key(("cookie: ",), r"(?i)\bcookie: (?P<private>[\w.-]{1,99}=[^\"'\n\\]++)"),
    _key(("@",), r"://[^\s:/@]{0,99}:(?P<private>[^\s/@]{1,199})(?=@)"),
    _key(("@",), r"://(?P<private>[\w-]{20,199})(?=@)"),
    Rule(
        "key",
        tuple(
            rf"{word}[\\\"'\] ]*[:=]"
            for word in (
                "key(?:_base)?",
                "secret",
                "token",
                "pass(?:word|wd|phrase)?",
                "pwd",
                "sig(?:nature)?",
                "credentials?",
            )
        ),
        ASSIGNMENT,
        KEY,
        _is_a_secret,
    ),
    _key(("--",), r"--(?:password|token|secret|api-key) +(?P<private>[^\s\"'\\]++)"),
    _key(("curl ",), r"\bcurl [^\n|;]{0,300}?(?<!\S)(?:-u|--user) ?\\?[\"']?[^\s:]{1,99}:(?P<private>[^\s\"'\\]++)"),
    _key(("mysql",), r"\bmysql\w* [^\n|;]{0,300}?(?<!\S)-p(?P<private>[^\s\\]++)"),
    Rule("email address", ("@",), EMAIL, "[email removed]"),
    Rule("home path", HOME_CLUES, HOME_PATH, "~"),
)
