"""The pairs whose defect the user has seen. A verifier that was written after that may only have learned the answer."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from verifier_lab.common.course import home_folder
from verifier_lab.common.files import tag_of, write_atomically
from verifier_lab.errors import LabError
from verifier_lab.labs.cases import Case, FixedWork
from verifier_lab.labs.lab import Lab
from verifier_lab.labs.verifiers import Verifier

QUOTED = re.compile(r"`([^`]{8,})`")  # a line of code in a case's `why`. A shorter one could be anybody's words


class OpenedPairs:
    """An empty file for each verifier. And one for each opened pair, which lists the verifiers that came before."""

    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._folder = home_folder() / "runs" / ".opened" / tag_of(lab.folder)

    def note_verifiers(self, verifiers: Iterable[Verifier]) -> None:
        with suppress(LabError):  # the score is made all the same
            for verifier in verifiers:
                write_atomically(self._folder / "verifiers" / _digest(verifier), b"")

    def note_pair_of(self, case_id: str) -> None:
        with suppress(LabError):
            work = self._lab.case(case_id).work
            if work and work.pair and not self._file_of(work.pair).exists():
                versions = self._lab.versions
                self.note_verifiers([*versions.shipped().values(), *versions.saved(home_folder())[0].values()])
                earlier = [path.name for path in self._folder.glob("verifiers/*")]
                write_atomically(self._file_of(work.pair), "\n".join(earlier))

    def known_to(self, verifier: Verifier, cases: Sequence[Case]) -> frozenset[str]:
        known = set()
        digest = _digest(verifier)
        for case in cases:
            if case.work and case.work.pair:
                opened = self._file_of(case.work.pair)
                was_opened_first = opened.exists() and digest not in opened.read_text()
                if was_opened_first or _quotes_the_defect(verifier, case.work):
                    known.add(case.work.pair)
        return frozenset(known)

    def _file_of(self, pair: str) -> Path:
        return self._folder / _digest_of(pair)


def _quotes_the_defect(verifier: Verifier, work: FixedWork) -> bool:
    """As after reading cases.jsonl, which leaves no other sign."""
    return not work.right and any(line.rstrip(":;{ ") in verifier.text for line in QUOTED.findall(work.why))


def _digest(verifier: Verifier) -> str:
    return _digest_of((verifier.definition.body, verifier.files()))


def _digest_of(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]
