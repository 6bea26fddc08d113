"""The pairs whose defect the user has seen. A verifier that was written after that may only have learned the answer."""

import hashlib
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from verifier_lab.common.course import home_folder
from verifier_lab.common.files import write_atomically
from verifier_lab.errors import LabError
from verifier_lab.labs.cases import Case, FixedWork
from verifier_lab.labs.lab import Lab
from verifier_lab.labs.verifiers import Verifier

QUOTED = re.compile(r"`([^`]{8,})`")  # a line of code in a case's `why`. A shorter one could be anybody's words


class OpenedPairs:
    """One file for each pair, which lists the verifiers that were there when it was first opened."""

    def __init__(self, lab: Lab) -> None:
        self._lab = lab

    def note(self, case_id: str, scored: Collection[Verifier]) -> None:
        with suppress(LabError):  # the case opens all the same
            work = self._lab.case(case_id).work
            if work and work.pair and not self._file_of(work.pair).exists():
                versions = self._lab.versions
                earlier = [*scored, *versions.shipped().values(), *versions.saved(home_folder())[0].values()]
                write_atomically(self._file_of(work.pair), "\n".join(map(_digest, earlier)))

    def known_to(self, verifier: Verifier, cases: Sequence[Case]) -> frozenset[str]:
        known = set()
        for case in cases:
            if case.work and case.work.pair:
                opened = self._file_of(case.work.pair)
                was_opened_first = opened.exists() and _digest(verifier) not in opened.read_text()
                if was_opened_first or _quotes_the_defect(verifier, case.work):
                    known.add(case.work.pair)
        return frozenset(known)

    def _file_of(self, pair: str) -> Path:
        name = hashlib.sha256(ascii((str(self._lab.folder), pair)).encode()).hexdigest()[:16]
        return home_folder() / "runs" / ".opened" / name


def _quotes_the_defect(verifier: Verifier, work: FixedWork) -> bool:
    """As after reading cases.jsonl, which leaves no other sign."""
    return not work.right and any(line.rstrip(":;{ ") in verifier.text for line in QUOTED.findall(work.why))


def _digest(verifier: Verifier) -> str:
    return hashlib.sha256(ascii((verifier.definition.body, verifier.files())).encode()).hexdigest()[:16]
