"""A lab is a folder: agents, tools, cases and their truth. docs/labs.md describes its files."""

from verifier_lab.labs.cases import Case
from verifier_lab.labs.finding import course_lab, find_labs, load_lab, summarize
from verifier_lab.labs.lab import Lab
from verifier_lab.labs.outcome import Outcome
from verifier_lab.labs.scripts import ScriptedAgent

__all__ = ["Case", "Lab", "Outcome", "ScriptedAgent", "course_lab", "find_labs", "load_lab", "summarize"]
