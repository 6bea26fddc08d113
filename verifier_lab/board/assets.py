"""The renderer's files, joined. There is no build step: they share one scope, in this order."""

from functools import cache
from pathlib import Path

WEB = Path(__file__).with_name("web")
SCRIPTS = ("dom", "cards", "verdict", "arrows", "lanes", "controls", "player", "compare", "lesson", "mount")
STYLES = ("base", "board", "compare", "lesson")


@cache
def script() -> str:
    return "\n".join((WEB / f"{name}.js").read_text(encoding="utf-8") for name in SCRIPTS)


@cache
def styles() -> str:
    return "\n".join((WEB / f"{name}.css").read_text(encoding="utf-8") for name in STYLES)
