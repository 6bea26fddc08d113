"""The course's verifiers, for programs of your own."""

from pathlib import Path

from verifier_lab.labs.finding import course_lab
from verifier_lab.labs.verifiers import Verifier


def load_verifier(choice: str | Path | None = None) -> Verifier:
    """`v1`, `v2`, a file, or the name of a saved verifier; with no choice, the installed one."""
    return course_lab().versions.load(choice)
