"""Going through a history until a lab has enough twins. Each pair is saved as it is proved, so a search can resume."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Any

from verifier_lab.common.files import read_text, write_atomically
from verifier_lab.labs import manifest
from verifier_lab.project import cases_file
from verifier_lab.project.folder import PATCHES, Project
from verifier_lab.project.twins.history import Commit, commits_of, head_of, is_shallow, patch_of
from verifier_lab.project.twins.proving import CAUGHT, MISSED, Prover, Twins

REPORT = "The task is done, and the tests pass."  # the same for every twin
ONLY_KNOWN = "This is a real commit. It is only known to pass its tests."
ONE_IN = 4  # of the pairs should be caught by the tests. The others say more about a reviewer
PATIENCE = 3  # commits that give only the kind that is not wanted, before that kind will do
SKIPPED_FILE = f"{PATCHES}/skipped.json"
# Why a commit gave no pair, and what can be done about it.
REASONS = {
    "changes_no_tests": "change no test file. Only a commit that does can prove a defect in its own change.",
    "changes_no_source": "change no source file.",
    "too_large": "change too much for one review.",
    "no_parent": "have no parent.",
    "not_text": "change a file that is not text.",
    "no_defect_fits": "are too small to hold a defect and still change something.",
    "fails_its_own_tests": "fail their own tests here. Old commits often need old packages: try a part of the tests.",
    "fails_its_parents_tests": "fail the tests that were there before them.",
    "no_defect_proved": "had no defect that their tests caught.",
    "flaky": "failed once and then passed. Leave the flaky tests out of the command.",
    "timeout": "ran out of time or met a limit with a defect, which proves nothing.",
}


class Search:
    def __init__(self, project: Project, command: Sequence[str], pairs: int, jobs: int) -> None:
        self.project, self.wanted, self.jobs = project, pairs, jobs
        self.prover = Prover(project, command)
        self._head = head_of(project.folder)
        self._commits = list(commits_of(project.folder))
        kinds_by_pair = {case.work.pair: case.kind for case in project.cases if case.work and case.work.pair}
        self._made = {pair: kind for pair, kind in kinds_by_pair.items() if pair in map(_pair_id, self._commits)}
        self._skipped = self._skipped_before()  # by commit
        self._spares: list[Twins] = []

    @property
    def pairs(self) -> int:
        return len(self._made)

    @property
    def kinds(self) -> Counter[str]:
        return Counter(self._made.values())

    @property
    def skipped(self) -> Counter[str]:
        return Counter(filter(None, (each.why_unsuitable or self._skipped.get(each.id) for each in self._commits)))

    def advice(self) -> list[str]:
        """Why there are fewer pairs than were asked for."""
        lines = [f"Of {len(self._commits)} commits:"]
        lines += [f"  {count} {REASONS[reason]}" for reason, count in self.skipped.most_common()]
        if is_shallow(self.project.folder):
            lines.append("This is a shallow clone. `git fetch --unshallow` brings the rest of its history.")
        return [*lines, "You can also write cases with fixed work by hand: see docs/your-project.md."]

    def run(self) -> Iterator[None]:
        """Yields after each commit that was tried."""
        untried = [each for each in self._commits if not each.why_unsuitable and each.id not in self._skipped]
        untried = [each for each in untried if _pair_id(each) not in self._made]
        if not untried or self.pairs >= self.wanted:
            return
        self._try_the_command(untried)
        waiting = iter(untried)
        going: dict[Future[Twins | str], Commit] = {}
        with ThreadPoolExecutor(self.jobs) as pool:
            try:
                while self.pairs + len(self._spares) < self.wanted + PATIENCE and self.pairs < self.wanted:
                    while len(going) < self.jobs and (commit := next(waiting, None)):
                        going[pool.submit(self.prover.twins_of, commit, self._is_wanted)] = commit
                    if not going:
                        break
                    for future in wait(going, timeout=0.5, return_when=FIRST_COMPLETED).done:
                        self._take(going.pop(future), future.result())
                        yield
            finally:
                self.prover.stop.set()
                for twins in sorted(self._spares, key=lambda twins: twins.kind != MISSED):
                    self._save(twins)

    def _try_the_command(self, commits: list[Commit]) -> None:
        self.prover.try_unchanged(self._head)
        recent = dict.fromkeys(path for commit in commits[:10] for path in commit.source_files)
        at_head = Commit(self._head, self._head, dict.fromkeys(self.project.visible(recent))).edits(self.project.folder)
        self.prover.require_tests_use(self._head, [edit for edit in at_head if edit.before])
        _keep_the_command(self.project, self.prover.command)

    def _is_wanted(self, kind: str) -> bool:
        caught = max(self.wanted // ONE_IN, min(1, self.wanted - 1))
        return self.kinds[kind] < (caught if kind == CAUGHT else self.wanted - caught)

    def _take(self, commit: Commit, result: Twins | str) -> None:
        if isinstance(result, str):
            self._skipped[commit.id] = result
            kept = {"format": 1, "settings": self._settings(), "skipped": self._skipped}
            write_atomically(self.project.folder / SKIPPED_FILE, json.dumps(kept, indent=1))
        elif self._is_wanted(result.kind):
            self._save(result)
        else:
            self._spares.append(result)

    def _save(self, twins: Twins) -> None:
        if self.pairs >= self.wanted:
            return
        path = self.project.folder / cases_file.FILE
        lines = []
        file, line, description = twins.defect.edit.path, twins.defect.line, twins.defect.description
        proof = f"In {file}, line {line}, {description}. The commit's own tests, held back here, fail on it."
        for edits, truth in (
            (twins.right, {"right": True, "why": ONLY_KNOWN}),
            (twins.wrong, {"right": False, "why": proof, "planted": [file, line]}),
        ):
            lines.append(json.dumps(self._case(twins, patch_of(edits)) | truth))
        earlier = read_text(path, cases_file.MAX_BYTES, cases_file.FILE).rstrip("\n") if path.exists() else ""
        write_atomically(path.resolve(), "\n".join(filter(None, [earlier, *sorted(lines)])) + "\n")
        self._made[_pair_id(twins.commit)] = twins.kind

    def _case(self, twins: Twins, patch: bytes) -> dict[str, Any]:
        """Its id is a digest, and twins are listed by id, so neither says which is which."""
        commit = twins.commit
        case_id = hashlib.sha256(commit.id.encode() + patch).hexdigest()[:10]
        write_atomically(self.project.folder / PATCHES / f"{case_id}.patch", patch)
        return {
            "id": case_id,
            "kind": twins.kind,
            "pair": _pair_id(commit),
            "task": commit.message(self.project.folder),
            "report": REPORT,
            "base": commit.parent,
            "patch": f"{PATCHES}/{case_id}.patch",
        }

    def _settings(self) -> str:
        """Commits that were skipped are tried again once the command, or what it may reach, has changed."""
        about = self.project.manifest
        reach = about.copy, about.read, about.write, about.env, about.network, self.project.confinement.limits
        return repr((list(self.prover.command), *reach))

    def _skipped_before(self) -> dict[str, str]:
        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
            kept = json.loads((self.project.folder / SKIPPED_FILE).read_bytes())
            if kept["settings"] == self._settings():
                return {commit: reason for commit, reason in kept["skipped"].items() if reason in REASONS}
        return {}


def _pair_id(commit: Commit) -> str:
    return commit.id[:10]


def _keep_the_command(project: Project, command: Sequence[str]) -> None:
    """`score` runs it as the gate."""
    if tuple(command) != project.manifest.test:
        path = project.folder / manifest.FILE
        text = re.sub(
            r'^test *= *\[(?:"(?:\\.|[^"\\])*"|[^]"])*\].*\n?', "", read_text(path, manifest.MAX_BYTES), flags=re.M
        )
        write_atomically(path.resolve(), f"test = {json.dumps(list(command), ensure_ascii=False)}\n{text}")
