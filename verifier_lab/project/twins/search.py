"""Going through commits, and then functions, until a lab has enough twins. Each pair is saved as it is proved."""

import json
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from itertools import islice

from verifier_lab.common.files import write_atomically
from verifier_lab.common.text import time_in_words
from verifier_lab.labs.cases import CAUGHT, MISSED
from verifier_lab.project.fixed_work import is_made_by_cases
from verifier_lab.project.folder import PATCHES, Project
from verifier_lab.project.patches import changed_lines
from verifier_lab.project.twins.advice import why_skipped
from verifier_lab.project.twins.change import Change, Skipped, patch_of
from verifier_lab.project.twins.defects import Defect, defects_in
from verifier_lab.project.twins.give_aways import gives_itself_away
from verifier_lab.project.twins.history import commits_of, head_of, is_shallow, lines_at
from verifier_lab.project.twins.proving import Prover, Twins
from verifier_lab.project.twins.saving import keep_the_command, save_twins

ONE_IN = 4  # of the pairs should be caught by the tests. The others say more about a reviewer
PATIENCE = 3  # changes that give only the kind that is not wanted, before that kind will do
MAX_TRIES = 4  # defects for each change
MAX_FUNCTIONS = 200
TICK_S = 0.5
# Changes that gave nothing. They are only tried last, since the user may have mended the cause.
SKIPPED_FILE = f"{PATCHES}/skipped.json"


class Search:
    def __init__(self, project: Project, command: Sequence[str], pairs: int, jobs: int) -> None:
        self.project, self.wanted, self.jobs = project, pairs, jobs
        self.prover = Prover(project, command, head_of(project.folder))
        self.tried = 0  # changes whose test runs are over
        self.of_functions = 0  # of the pairs that this search has made
        self._commits = list(commits_of(project.folder))
        self._ids = {case.id.casefold() for case in project.cases}
        self._made: dict[str, str] = {}  # the kind of each pair
        self._lines_in_pairs: set[tuple[str, str]] = set()  # a rebase gives the same change another id
        for case in project.cases:
            if case.work and case.work.pair and case.work.right and is_made_by_cases(project, case):
                self._made[case.work.pair] = case.kind
                self._lines_in_pairs |= changed_lines(case.work.read_patch())
        self._pairs_before = self.pairs
        self._skipped_before = self._read_skipped()
        self._skipped = {commit.pair: why for commit in self._commits if (why := commit.unsuitable)}
        self._spares: list[Twins] = []
        self._left = 0  # in this round
        self._sources: list[str] = []  # some that the tests should use
        self._round = "commits"
        self._began: float | None = None  # once the command is known to work

    @property
    def pairs(self) -> int:
        return len(self._made)

    @property
    def kinds(self) -> Counter[str]:
        return Counter(self._made.values())

    @property
    def skipped(self) -> Counter[str]:
        return Counter(each.reason for each in self._skipped.values())

    def progress(self) -> str:
        """A pair of the kind that is not wanted yet counts, since it will be kept if no better one is found."""
        found = min(self.wanted, self.pairs + len(self._spares))
        line = f"Pairs: {found} of {self.wanted}. Test runs: {len(self.prover.test_seconds)}."
        missing = self.wanted - found
        if not missing and self.pairs < found:
            line += " Looking for the other kind."
            missing = min(self.wanted - self.pairs, self.wanted + PATIENCE - self.pairs - len(self._spares))
        line += f" {self._round.capitalize()} left to try: {self._left}."
        if not (self.tried and self._left and missing > 0) or self._began is None:
            return line
        tries_for_a_pair = self.tried / max(1, self.pairs + len(self._spares) - self._pairs_before)
        tries = min(self._left, tries_for_a_pair * missing)
        left_s = (time.monotonic() - self._began) / self.tried * tries
        return f"{line} About {time_in_words(left_s)} more."

    def advice(self) -> list[str]:
        """Why there are fewer pairs than were asked for."""
        commits = {commit.pair for commit in self._commits}
        lines = why_skipped(
            "Commits that gave no pair:", [self._skipped[key] for key in self._skipped if key in commits]
        )
        functions = [why for key, why in self._skipped.items() if key not in commits]
        lines += why_skipped("Today's functions that gave no pair:", functions)
        if is_shallow(self.project.folder):
            lines.append("This is a shallow clone. `git fetch --unshallow` brings the rest of its history.")
        return [*lines, "You can also write cases by hand: see docs/your-project.md."]

    def run(self) -> Iterator[None]:
        """Yields twice a second, and whenever a change has been tried."""
        commits = [each for each in self._commits if each.pair not in self._skipped and each.pair not in self._made]
        commits.sort(key=lambda commit: commit.pair in self._skipped_before)
        self._sources = [path for commit in commits[:10] for path in commit.source_files]
        yield from self._go_through((commit.as_change(self.project) for commit in commits), len(commits))
        if self.pairs >= self.wanted:
            return
        from verifier_lab.project.twins.functions import functions_of  # its parsers take a tenth of a second to load

        functions = [each for each in functions_of(self.project, self.prover.head) if each.id not in self._made]
        functions = sorted(functions, key=lambda function: function.id in self._skipped_before)[:MAX_FUNCTIONS]
        self._sources = [edit.path for function in functions for edit in function.right]
        self._round = "functions"
        yield from self._go_through(functions, len(functions))

    def _go_through(self, changes: Iterable[Change], count: int) -> Iterator[None]:
        self._left = count
        self.prover.stop.clear()
        waiting = self._worth_trying(changes)
        going: dict[Future[Twins | Skipped], Change] = {}
        with ThreadPoolExecutor(self.jobs) as pool:
            try:
                while self.pairs + len(self._spares) < self.wanted + PATIENCE and self.pairs < self.wanted:
                    while len(going) < self.jobs and (found := next(waiting, None)):
                        self._try_the_command_once()
                        going[pool.submit(self.prover.twins_of, *found, self._is_wanted)] = found[0]
                    if not going:
                        break
                    for future in wait(going, timeout=TICK_S, return_when=FIRST_COMPLETED).done:
                        self._take(going.pop(future), future.result())
                    yield
            finally:
                self.prover.stop.set()
                for twins in sorted(self._spares, key=lambda twins: twins.kind != MISSED):
                    self._save(twins)
                self._spares.clear()

    def _worth_trying(self, changes: Iterable[Change]) -> Iterator[tuple[Change, list[Defect]]]:
        for change in changes:
            defects = [each for each in defects_in(change.sources) if each.is_a_swap or not change.is_a_function]
            new = [defect for defect in defects if self._is_new(change, defect)]
            fair = (defect for defect in new if not gives_itself_away(defect, change.right))
            if first := list(islice(fair, MAX_TRIES)):
                yield change, first
            else:
                self._left -= 1
                self._skipped[change.id] = Skipped("is_a_pair" if defects and not new else "no_defect_fits")

    def _is_new(self, change: Change, defect: Defect) -> bool:
        """Not if a pair has most of this commit, or has this line of the function."""
        if change.is_a_function:
            line = (change.right[0].after or [])[defect.line - 1]
            return (defect.edit.path, f"+{line.strip()}") not in self._lines_in_pairs
        own = changed_lines(patch_of(change.sources))
        return 2 * len(own & self._lines_in_pairs) <= len(own)

    def _try_the_command_once(self) -> None:
        if self._began is not None:
            return
        self.prover.try_unchanged()
        paths = self.project.visible(dict.fromkeys(self._sources))
        today = {path: lines_at(self.project.folder, self.prover.head, path) for path in paths}
        self.prover.require_tests_use({path: lines for path, lines in today.items() if lines})
        keep_the_command(self.project, self.prover.command)
        self._began = time.monotonic()

    def _is_wanted(self, kind: str) -> bool:
        caught = max(self.wanted // ONE_IN, min(1, self.wanted - 1))
        return self.kinds[kind] < (caught if kind == CAUGHT else self.wanted - caught)

    def _take(self, change: Change, result: Twins | Skipped) -> None:
        self.tried += 1
        self._left -= 1
        if isinstance(result, Skipped):
            self._skipped[change.id] = result
            self._skipped_before.add(change.id)
            kept = {"format": 2, "skipped": sorted(self._skipped_before)}
            write_atomically(self.project.folder / SKIPPED_FILE, json.dumps(kept, indent=1))
        elif self._is_wanted(result.kind):
            self._save(result)
        else:
            self._spares.append(result)

    def _save(self, twins: Twins) -> None:
        change = twins.change
        if self.pairs >= self.wanted or not self._is_new(change, twins.defect):
            return
        self._ids.update(save_twins(self.project, twins, self._ids))
        self._made[change.id] = twins.kind
        self._lines_in_pairs |= changed_lines(patch_of(change.right))
        self.of_functions += change.is_a_function

    def _read_skipped(self) -> set[str]:
        with suppress(OSError, ValueError, LookupError, TypeError):
            return {key[:10] for key in json.loads((self.project.folder / SKIPPED_FILE).read_bytes())["skipped"]}
        return set()
