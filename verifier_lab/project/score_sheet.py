"""What a score asks of a lab that is a user's folder."""

import shlex
from collections.abc import Collection, Sequence
from typing import Any

from verifier_lab.agents.messages import json_object
from verifier_lab.agents.player import Player
from verifier_lab.agents.recording import Recording
from verifier_lab.errors import BadInput, LabError
from verifier_lab.labs.cases import Case
from verifier_lab.labs.lab import Lab
from verifier_lab.labs.score_sheet import ScoreSheet
from verifier_lab.labs.verifiers import Verifier
from verifier_lab.project.fixed_work import copy_of_a_twin, is_made_by_cases, twin_of
from verifier_lab.project.folder import Project
from verifier_lab.project.opened_pairs import OpenedPairs
from verifier_lab.project.programs import RUN, Program
from verifier_lab.project.scripts import JUDGE_FILE, SCRIPTS_FILE
from verifier_lab.project.tools import LONGEST_TIME_LIMIT_S, run_confined
from verifier_lab.project.twins.failures import last_words
from verifier_lab.trace import ToolCall


class FolderSheet(ScoreSheet):
    def __init__(self, lab: Lab, project: Project) -> None:
        super().__init__(lab)
        self._project = project

    def gate(self, cases: Sequence[Case]) -> Verifier | None:
        """The project's tests, if they can judge these cases."""
        command = self.lab.manifest.test
        has_patches = all(case.work and case.work.patch for case in cases)
        return Program.tests(command) if command and has_patches else None

    def program(self, command: str) -> Verifier:
        return Program.reviewer(command, self._project)

    def scripts_play_verifiers(self) -> bool:
        return "checker" in self._project.scripts.roles()

    def require_a_truth(self, case: Case) -> None:
        has_a_judge = self.lab.manifest.code or JUDGE_FILE in self._project.own_code()
        if case.truth is None and not case.work and not has_a_judge:
            raise BadInput(f"Case {case.id} cannot be scored: give it a `truth` in cases.jsonl, or write a judge.py.")

    def require_a_sound_machine(self, case: Case, after: Recording | None = None) -> None:
        """The right twin once passed its tests. If it fails now, no failure that a verifier sees is about the work."""
        if after and not any(_failed(call) for lane in after.trace.lanes for call in lane.tool_calls):
            return
        project, command = self._project, self.lab.manifest.test
        right = case if case.work and case.work.right else twin_of(project, case)
        if not (command and right and right.work and is_made_by_cases(project, right)):
            return
        patch = project.patch_of(right.id, right.work)
        with copy_of_a_twin(project, right.work, patch, right.files) as folder:
            status, output = run_confined(command, folder, project.confinement_with_a_cache, LONGEST_TIME_LIMIT_S)
        if status != 0:
            raise LabError(
                f"`{shlex.join(command)}` now fails on {right.id}, a right twin that passed it when it was made. "
                "So the fault is not in the work, and this attempt is not counted. Look for a missing package or a "
                f"full disk, or take that pair out of cases.jsonl.\n{last_words(output)}"
            )

    def note_scored(self, verifiers: Collection[Verifier]) -> None:
        OpenedPairs(self.lab).note_verifiers(verifiers)

    def note_opened(self, case_id: str) -> None:
        OpenedPairs(self.lab).note_pair_of(case_id)

    def pairs_known_to(self, verifier: Verifier, cases: Sequence[Case]) -> frozenset[str]:
        return OpenedPairs(self.lab).known_to(verifier, cases)

    def about(self, player: Player, verifiers: Collection[str]) -> dict[str, Any]:
        if player.uses_a_model or SCRIPTS_FILE not in self._project.own_code():
            return super().about(player, verifiers)
        return {"assumptions": {"scripts": f"The agents do what {SCRIPTS_FILE} says."}}


def _failed(call: ToolCall) -> bool:
    if call.name == RUN:
        return json_object(call.result).get("status") != 0
    return call.name == "Bash" and call.is_error
