"""Proving twins by running the project's tests, each time in a new confined copy."""

import shlex
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from verifier_lab.confining.confinement import how_to_allow, limit_named_in
from verifier_lab.confining.process import Finished
from verifier_lab.errors import BadInput, LabError
from verifier_lab.labs.cases import CAUGHT, MISSED
from verifier_lab.project.fixed_work import copy_of_a_twin
from verifier_lab.project.folder import Project
from verifier_lab.project.repository import names_at
from verifier_lab.project.tools import LONGEST_TIME_LIMIT_S, run_confined
from verifier_lab.project.twins.change import Change, Edit, Skipped, patch_of
from verifier_lab.project.twins.defects import Defect
from verifier_lab.project.twins.failures import last_words, likeliest_cause, shows_a_failed_test

SLOWER_BY = 5  # a run that takes this many times as long as the unchanged project's is in an endless loop
SHORTEST_LIMIT_S = 20.0
BUILD_FILES = ("go.mod", "package.json", "Cargo.toml", "pom.xml", "DESCRIPTION", "Gemfile", "CMakeLists.txt")


class Twins(NamedTuple):
    change: Change
    kind: str
    defect: Defect

    @property
    def wrong(self) -> list[Edit]:
        return self.defect.planted_in(self.change.right)


class Stopped(Exception):
    """The search was ended while a test run was going."""


@dataclass
class Prover:
    project: Project
    command: Sequence[str]
    head: str
    stop: threading.Event = field(default_factory=threading.Event)
    limit_s: float = LONGEST_TIME_LIMIT_S
    test_seconds: list[float] = field(default_factory=list)  # of each run
    _passing_today: str = ""  # what the tests print

    def try_unchanged(self) -> None:
        """Nothing can be proved unless the tests pass here. Their time sets the limit for every later run."""
        status, output = self._run(self._today, [])
        if status != 0:
            ending = "did not end in ten minutes" if status is None and not limit_named_in(output) else "fails"
            advice = "Install or commit what it needs, or name a part of the tests that passes."
            advice += f" {how_to_allow(output) or '`copy` in lab.toml brings files that git ignores.'}"
            raise LabError(
                f"`{shlex.join(self.command)}` {ending} in a copy of your last commit. {advice}\n{last_words(output)}"
            )
        self._passing_today = output
        self.limit_s = max(SHORTEST_LIMIT_S, SLOWER_BY * self.test_seconds[-1])

    def require_tests_use(self, sources: dict[str, list[str]]) -> None:
        broken = [Edit(path, lines, ["This is not code. )(\n"]) for path, lines in sources.items()]
        if broken and self._run(self._today, broken).status == 0:
            raise LabError(
                f"The tests pass even when {broken[0].path} is broken, so they never use the copy's code. They may "
                "load an installed or built version. Give a command that builds first, or that runs all the tests."
            )

    def twins_of(self, change: Change, defects: list[Defect], is_wanted: Callable[[str], bool]) -> Twins | Skipped:
        """Twins of a wanted kind if there are any, else of the other; or the reason why there are none."""
        try:
            if change.is_a_function:
                return self._of_a_function(change, defects, is_wanted)
            whole = self._run(change, change.right + change.own_tests)
            if whole.status != 0:
                return self._why_it_fails(change, whole.output)
            alone = self._run(change, change.right)
            if alone.status == 0:
                return self._prove(change, defects, alone.output, is_wanted)
            is_a_test = shows_a_failed_test(alone.output, whole.output)
            return Skipped("fails_its_parents_tests" if is_a_test else "needs_its_tests", likeliest_cause(alone.output))
        except BadInput as error:  # a link, a name that a patch cannot hold, or a full disk
            return Skipped("cannot_be_copied", str(error))

    def _of_a_function(
        self, change: Change, defects: list[Defect], is_wanted: Callable[[str], bool]
    ) -> Twins | Skipped:
        """Its tests stay if they cannot be taken out, as when they are the only ones."""
        if change.own_tests and is_wanted(MISSED):
            alone = self._run(change, change.right)
            if alone.status == 0:
                return self._prove(change, defects, alone.output, is_wanted)
        return self._prove(change.with_its_tests(), defects, self._passing_today, lambda _: True)

    def _why_it_fails(self, change: Change, output: str) -> Skipped:
        later = set(names_at(self.project.folder, self.head)) - set(names_at(self.project.folder, change.base))
        later -= {edit.path for edit in (*change.right, *change.own_tests)}
        needed = [name for name in (*BUILD_FILES, *self.command) if name.removeprefix("./") in later]
        if needed:
            return Skipped("too_early", needed[0])
        return Skipped("fails_its_own_tests", likeliest_cause(output))

    def _prove(
        self, change: Change, defects: list[Defect], passing: str, is_wanted: Callable[[str], bool]
    ) -> Twins | Skipped:
        spare: Twins | None = None
        setbacks: Counter[str] = Counter()
        for defect in defects:
            kind = self._kind_of(change, defect.planted_in(change.right), passing)
            if kind not in (MISSED, CAUGHT):
                setbacks[kind] += 1
            elif is_wanted(kind):
                return Twins(change, kind, defect)
            else:
                spare = spare or Twins(change, kind, defect)
        reasons = (reason for reason in ("flaky", "timeout", "no_test_failed") if setbacks[reason])
        return spare or Skipped(next(reasons, "no_defect_proved"))

    def _kind_of(self, change: Change, wrong: list[Edit], passing: str) -> str:
        """A failure counts only if it happens twice. A timeout proves nothing, since the machine may be busy."""
        proof = self._run(change, wrong + change.own_tests)
        if proof.status in (0, None):
            return "timeout" if proof.status is None else "not_proved"
        remaining = self._run(change, wrong) if change.own_tests else proof
        is_missed = remaining.status == 0  # then the failure can only come from the tests that were held back
        if remaining.status and not shows_a_failed_test(remaining.output, passing):
            return "no_test_failed"
        again = self._run(change, wrong + change.own_tests if is_missed else wrong)
        if None in (remaining.status, again.status):
            return "timeout"
        if again.status == 0:
            return "flaky"
        return MISSED if is_missed else CAUGHT

    @property
    def _today(self) -> Change:
        return Change("", "", "Today", self.head, [], [])

    def _run(self, change: Change, edits: list[Edit]) -> Finished:
        with copy_of_a_twin(self.project, change.as_work(), patch_of(edits)) as folder:
            started = time.monotonic()
            confinement = self.project.confinement_with_a_cache
            finished = run_confined(self.command, folder, confinement, self.limit_s, self.stop)
            self.test_seconds.append(time.monotonic() - started)
        if self.stop.is_set():
            raise Stopped
        # Like a timeout, a limit proves nothing: the right work may have been just below it.
        return finished._replace(status=None) if limit_named_in(finished.output) else finished
