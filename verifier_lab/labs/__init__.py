"""A lab is a folder: agents, tools, cases and their truth. docs/labs.md describes its files."""

from verifier_lab.labs.cases import Case
from verifier_lab.labs.finding import course_lab, find_labs, load_lab
from verifier_lab.labs.lab import Lab
from verifier_lab.labs.outcome import LabOutcome, read_outcome
from verifier_lab.labs.scripts import ScriptedAgent

__all__ = ["Case", "Lab", "LabOutcome", "ScriptedAgent", "course_lab", "find_labs", "load_lab", "read_outcome"]
