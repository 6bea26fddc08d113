"""Scripts cannot read instructions. Someone who has reworded a verifier must not take their result for a test of it."""

from verifier_lab.labs import Lab
from verifier_lab.labs.verifiers import Verifier
from verifier_lab.ui.text import say
from verifier_lab.ui.visitor import workspace

UNREAD = "A script cannot read instructions, so your edits to them changed nothing here."


def has_own_prose(lab: Lab, verifier: Verifier) -> bool:
    """Whether its instructions differ from those of every verifier that came with the lab."""

    def is_among(others: dict[str, Verifier]) -> bool:
        return verifier.definition.body.split() in [other.definition.body.split() for other in others.values()]

    versions = lab.versions.shipped()
    return bool(versions) and not is_among(versions) and not is_among(lab.score_sheet.stock_verifiers())


def say_prose_was_unread(name: str) -> None:
    advice = "Try changing its tools." if workspace().is_visitor else "Change its tools, or let a model play it."
    say(f"{name}: {UNREAD} {advice}", "warning")
