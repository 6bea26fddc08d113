"""The renderer's files and colours. There is no build step: the files share one scope, in this order."""

from functools import cache
from pathlib import Path

WEB = Path(__file__).with_name("web")
SCRIPTS = (
    *("dom", "cards", "verdict", "audit", "arrows", "lanes", "controls", "spotlight", "player", "compare"),
    *("following", "leading", "reading", "figures", "lesson", "mount"),
)
STYLES = ("base", "board", "compare", "lesson", "room")
# By day and by night. Each has one meaning: `good` is an outcome that was right, `bad` is something that went wrong,
# `same` is work that was repeated, and `accent` is where to look. A verdict, a check and a bet have no colour.
COLOURS = {
    "text": ("#1b2130", "#e9ecf3"),
    "quiet": ("#535d70", "#a8b1c3"),
    "paper": ("#fff", "#12151c"),
    "wash": ("#f3f5f9", "#1c212c"),
    "line": ("#cfd5e1", "#3b4356"),
    "accent": ("#4338ca", "#a9b1ff"),
    "good": ("#0b6b3a", "#66dd9d"),
    "good-wash": ("#e6f6ed", "#132b20"),
    "bad": ("#b3202c", "#ff9a9f"),
    "bad-wash": ("#fdeced", "#351a1e"),
    "same": ("#b86e00", "#ffc83d"),
    "same-wash": ("#fff6d9", "#30270e"),
    "arrow": ("#9aa3b5", "#66708a"),
    "slate": ("#475066", "#aab3c7"),
    "blue": ("#0a5fa8", "#7cc0ff"),
    "purple": ("#7a2fb8", "#d3a6ff"),
    "teal": ("#086b69", "#62d6d0"),
}


@cache
def script(names: tuple[str, ...] = SCRIPTS) -> str:
    return "\n".join((WEB / f"{name}.js").read_text(encoding="utf-8") for name in names)


@cache
def styles(names: tuple[str, ...] = STYLES) -> str:
    return palette() + "\n".join((WEB / f"{name}.css").read_text(encoding="utf-8") for name in names)


def palette() -> str:
    """`light-dark()` follows the theme chosen in the app. Safari before 17.5 lacks it, and follows the system."""
    return (
        _rule("{light}")
        + f"@media (prefers-color-scheme: dark) {{ {_rule('{dark}')} }}"
        + f"@supports (color: light-dark(red, red)) {{ {_rule('light-dark({light}, {dark})')} }}"
    )


def _rule(value: str) -> str:
    variables = [f"--{name}: {value.format(light=light, dark=dark)};" for name, (light, dark) in COLOURS.items()]
    return f":root, .lab {{ {' '.join(variables)} }}"
