"""Proving twins by running the project's tests, each time in a new confined copy."""

import re
import shlex
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from verifier_lab.confining.confinement import how_to_allow, limit_named_in
from verifier_lab.confining.process import Finished
from verifier_lab.errors import BadInput, LabError
from verifier_lab.project.folder import Project
from verifier_lab.project.repository import apply_work
from verifier_lab.project.tools import LONGEST_TIME_LIMIT_S, run_confined
from verifier_lab.project.twins.defects import Defect, defects_in
from verifier_lab.project.twins.history import TEST, Commit, Edit, patch_of

MISSED, CAUGHT = "tests miss it", "tests catch it"
MAX_TRIES = 4  # defects for each commit
SLOWER_BY = 5  # a run that takes this many times as long as the unchanged project's is in an endless loop
SHORTEST_LIMIT_S = 20.0
LAST_LINES = 12
FIRST_ERRORS = 3
ERROR = re.compile(r"error\b", re.IGNORECASE)


class Twins(NamedTuple):
    commit: Commit
    kind: str
    right: list[Edit]
    defect: Defect

    @property
    def wrong(self) -> list[Edit]:
        return self.defect.planted_in(self.right)


class Stopped(Exception):
    """The search was ended while a test run was going."""


@dataclass
class Prover:
    project: Project
    command: Sequence[str]
    stop: threading.Event = field(default_factory=threading.Event)
    limit_s: float = LONGEST_TIME_LIMIT_S
    test_seconds: list[float] = field(default_factory=list)  # of each run

    def try_unchanged(self, head: str) -> None:
        """Nothing can be proved unless the tests pass here. Their time sets the limit for every later run."""
        status, output = self._run(head, [])
        if status != 0:
            ending = "did not end in ten minutes" if status is None and not limit_named_in(output) else "fails"
            advice = "Install or commit what it needs, or name a part of the tests that passes."
            advice += f" {how_to_allow(output) or '`copy` in lab.toml brings files that git ignores.'}"
            lines = output.split("\n")
            errors = [line for line in lines[:-LAST_LINES] if ERROR.search(line)]  # the end is often only a stack
            last_lines = "\n".join([*errors[:FIRST_ERRORS], *lines[-LAST_LINES:]])
            raise LabError(
                f"`{shlex.join(self.command)}` {ending} in a copy of your last commit. {advice}\n{last_lines}"
            )
        self.limit_s = max(SHORTEST_LIMIT_S, SLOWER_BY * self.test_seconds[-1])

    def require_tests_use(self, head: str, sources: list[Edit]) -> None:
        broken = [edit._replace(after=["This is not code. )(\n"]) for edit in sources]
        if broken and self._run(head, broken).status == 0:
            raise LabError(
                f"The tests pass even when {sources[0].path} is broken, so they never use the copy's code. They may "
                "load an installed or built version. Give a command that builds first, or that runs all the tests."
            )

    def twins_of(self, commit: Commit, is_wanted: Callable[[str], bool]) -> Twins | str:
        """Twins of a wanted kind if there are any, else of the other; or the reason why there are none."""
        edits = commit.edits(self.project.folder)
        visible = self.project.visible(edit.path for edit in edits)
        own_tests = [edit for edit in edits if TEST.search(edit.path) and edit.path in visible]
        right = [edit for edit in edits if not TEST.search(edit.path) and edit.path in visible]
        defects = defects_in([edit for edit in right if edit.path in commit.source_files])
        if not defects:
            return "no_defect_fits"
        try:
            if self._run(commit.parent, right + own_tests).status != 0:
                return "fails_its_own_tests"
            if self._run(commit.parent, right).status != 0:
                return "fails_its_parents_tests"
            return self._prove(commit, right, own_tests, defects[:MAX_TRIES], is_wanted)
        except BadInput:  # a link, or a name that a patch cannot hold
            return "not_text"

    def _prove(
        self,
        commit: Commit,
        right: list[Edit],
        own_tests: list[Edit],
        defects: list[Defect],
        is_wanted: Callable[[str], bool],
    ) -> Twins | str:
        spare: Twins | None = None
        setbacks: Counter[str] = Counter()
        for defect in defects:
            kind = self._kind_of(commit.parent, defect.planted_in(right), own_tests)
            if kind not in (MISSED, CAUGHT):
                setbacks[kind] += 1
            elif is_wanted(kind):
                return Twins(commit, kind, right, defect)
            else:
                spare = spare or Twins(commit, kind, right, defect)
        return spare or next((reason for reason in ("flaky", "timeout") if setbacks[reason]), "no_defect_proved")

    def _kind_of(self, base: str, wrong: list[Edit], own_tests: list[Edit]) -> str:
        """A failure counts only if it happens twice. A timeout proves nothing, since the machine may be busy."""
        proof = self._run(base, wrong + own_tests).status
        if proof in (0, None):
            return "timeout" if proof is None else "not_proved"
        remaining = self._run(base, wrong).status
        again = self._run(base, wrong + own_tests if remaining == 0 else wrong).status
        if None in (remaining, again):
            return "timeout"
        if again == 0:
            return "flaky"
        return MISSED if remaining == 0 else CAUGHT

    def _run(self, base: str, edits: list[Edit]) -> Finished:
        with TemporaryDirectory(prefix="verifier-lab-", ignore_cleanup_errors=True) as name:
            folder = Path(name).resolve()
            self.project.lay_out(folder, base)
            if patch := patch_of(edits):
                apply_work(folder, patch, "The change", commit=True)
            started = time.monotonic()
            finished = run_confined(self.command, folder, self.project.confinement, self.limit_s, self.stop)
            self.test_seconds.append(time.monotonic() - started)
        if self.stop.is_set():
            raise Stopped
        # Like a timeout, a limit proves nothing: the right work may have been just below it.
        return finished._replace(status=None) if limit_named_in(finished.output) else finished
