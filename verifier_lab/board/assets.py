"""The renderer's files, joined. There is no build step: they share one scope, in this order."""

from functools import cache
from pathlib import Path

from verifier_lab.board.palette import palette

WEB = Path(__file__).with_name("web")
SCRIPTS = (
    *("dom", "cards", "verdict", "audit", "arrows", "lanes", "controls", "spotlight", "player", "compare"),
    *("following", "leading", "reading", "lesson", "mount"),
)
STYLES = ("base", "board", "compare", "lesson", "room")


@cache
def script(names: tuple[str, ...] = SCRIPTS) -> str:
    return "\n".join((WEB / f"{name}.js").read_text(encoding="utf-8") for name in names)


@cache
def styles(names: tuple[str, ...] = STYLES) -> str:
    return palette() + "\n".join((WEB / f"{name}.css").read_text(encoding="utf-8") for name in names)
