"""A lab is a folder: agents, tools, cases and their truth. docs/labs.md describes its files."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from verifier_lab.labs.cases import Case
    from verifier_lab.labs.finding import course_lab, find_labs, load_lab, summarize
    from verifier_lab.labs.lab import Lab
    from verifier_lab.labs.outcome import Outcome
    from verifier_lab.labs.scripted_agent import ScriptedAgent

__all__ = ["Case", "Lab", "Outcome", "ScriptedAgent", "course_lab", "find_labs", "load_lab", "summarize"]
_FILES = {"Case": "cases", "Lab": "lab", "Outcome": "outcome", "ScriptedAgent": "scripted_agent"}


def __getattr__(name: str) -> object:
    """A lab's `scripts.py` runs in a process of its own, which should load only the name that it asks for."""
    if name not in __all__:
        raise AttributeError(name)
    return getattr(import_module(f"{__name__}.{_FILES.get(name, 'finding')}"), name)
