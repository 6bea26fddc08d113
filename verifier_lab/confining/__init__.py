"""Running code that a model or a student wrote, so that it can do no harm. docs/confinement.md describes it."""

from typing import NamedTuple

UNCONFINED = "VERIFIER_LAB_UNCONFINED"  # `--unconfined` sets it, so that it reaches every page and child process


class Limits(NamedTuple):
    """For a program together with all that it starts."""

    memory_gb: float = 2
    disk_gb: float = 2
    processes: int = 256
