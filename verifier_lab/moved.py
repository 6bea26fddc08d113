"""Old import paths. A program written for an earlier release finds each name where it was, and gets today's."""

import importlib
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_SCOREBOARD = "assumptions cases checkers judging live policies slips stored_tools summary voters"

# A module that is gone, and the one that took its place.
MODULES = {
    **{name: f"common.{name}" for name in ("course", "files", "loading")},
    **{name: f"views.{name}" for name in ("catalogue", "exporting", "lesson")},
    **{f"scoring.{name}": f"tissue.scoreboard.{name}" for name in _SCOREBOARD.split()},
    "scoring.scoreboard": "tissue.scoreboard.scores",
    "scoring.grading": "homework.file_scores",
    "scoring.claims": "tissue.claims",
    "trace.conversation": "trace.lane_builder",
    "workspace": "classroom.workspace",
    "backfill.names": "backfill.options",
}


class OldPaths:
    """Python asks this for a module only when it has found no file of that name."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        package, _dot, rest = name.partition(".")
        return ModuleSpec(name, self) if package == __package__ and rest in MODULES else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = _today(MODULES[module.__name__.partition(".")[2]])


def names_now_in(*modules: str) -> Callable[[str], Any]:
    """A `__getattr__` for a module that has passed some of its names on to others."""

    def find(name: str) -> Any:
        for module in modules if not name.startswith("_") else ():
            if hasattr(_today(module), name):
                return getattr(_today(module), name)
        raise AttributeError(name)

    return find


def _today(module: str) -> ModuleType:
    return importlib.import_module(f"{__package__}.{module}")
