"""What a score asks of a lab: which rows it can have, its kinds of case, and the words for both."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

from verifier_lab.agents.player import Player
from verifier_lab.agents.recording import Recording
from verifier_lab.agents.scenario import Scenario
from verifier_lab.agents.toolbox import Toolbox
from verifier_lab.errors import BadInput
from verifier_lab.labs.cases import Case
from verifier_lab.labs.verifiers import Verifier

if TYPE_CHECKING:
    from verifier_lab.labs.lab import Lab


class Shortcut(Hashable, Protocol):
    """A verifier as scripts can play it in memory, with no folder and no server. Equal shortcuts score alike."""

    def __call__(self, case: Case) -> tuple[Scenario, Toolbox]: ...


class ScoreSheet:
    """A kind or a verifier that has no title here goes by its own name."""

    wrong_means = ""
    kind_titles: ClassVar[Mapping[str, str]] = {}
    verifier_titles: ClassVar[Mapping[str, str]] = {}
    verifier_notes: ClassVar[Mapping[str, str]] = {}
    first_scored: Sequence[str] = ()  # the rows that a scoreboard opens with, if not the first two versions

    def __init__(self, lab: "Lab") -> None:
        self.lab = lab

    def kinds(self) -> dict[str, str]:
        """Each kind of case, with the sentence that `lab.toml` has for it."""
        sentences = {kind.strip().casefold(): sentence for kind, sentence in self.lab.manifest.kinds.items()}
        return {case.kind: sentences.get(case.kind.casefold(), "") for case in self.lab.cases()}

    def stock_verifiers(self) -> dict[str, Verifier]:
        """What a scripted score can show beside a user's own verifiers."""
        return self.lab.versions.shipped()

    def gate(self, cases: Sequence[Case]) -> Verifier | None:
        """Code that can judge these cases, and so gets a row beside the verifiers."""
        return None

    def program(self, command: str) -> Verifier:
        """A reviewer that is a command line."""
        raise BadInput("--command is for a lab with fixed work, such as `cases` makes. Name one with --lab.")

    def scripts_play_verifiers(self) -> bool:
        return True

    def require_a_truth(self, case: Case) -> None:
        """Raises `BadInput` if nothing could say whether the work on this case is right."""

    def require_a_sound_machine(self, case: Case, after: Recording | None = None) -> None:
        """Asked before a job's first attempt, and `after` each. Raises `LabError` if a verdict would mean nothing."""

    def note_scored(self, verifiers: Collection[Verifier]) -> None:
        """These were written before any case that is opened from now on."""

    def note_opened(self, case_id: str) -> None:
        """The user is being shown this case's truth."""

    def pairs_known_to(self, verifier: Verifier, cases: Sequence[Case]) -> frozenset[str]:
        """The twins whose defect its writer had seen."""
        return frozenset()

    def remark(self) -> str:
        """What a row's title should add about the lab's options."""
        return ""

    def shortcut(self, verifier: Verifier) -> Shortcut | None:
        return None

    def about(self, player: Player, verifiers: Collection[str]) -> dict[str, Any]:
        """Fields for `score --json`. `assumptions` holds what the scripts take for granted, by topic."""
        scripts = self.lab.manifest.code
        if player.uses_a_model or not scripts:
            return {"assumptions": {}}
        return {"assumptions": {"scripts": f"The agents do what {scripts} says."}}

    def picture(self, case: Case) -> bytes | None:
        """A PNG of what the worker was given, if that is a picture."""
        return None
