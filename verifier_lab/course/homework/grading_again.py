"""What an earlier grading has settled. A task is tried again only if the work or the exam has changed."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from msgspec.structs import replace

import verifier_lab
from verifier_lab.common.files import digest_of
from verifier_lab.course.homework.hand_ins import HandIn, Student, text_of
from verifier_lab.course.homework.records import Record, Result, digest
from verifier_lab.course.homework.rubric import ROLES_OF_TASK, Rubric


def exam_digest(rubric: Rubric, seed: int, time_limit: int) -> str:
    """With this program's own code, since another release may mark in another way."""
    package = Path(verifier_lab.__file__).parent
    code = digest_of({path.relative_to(package).as_posix(): path for path in package.rglob("*.py")})
    return digest(replace(rubric, parts=None), str(seed), str(time_limit), code)


def keys_for(students: Sequence[Student], records: Mapping[int, Record]) -> list[int]:
    """Each student's key in the store. A name may change on the site, and the id then says who it is."""
    keys = [0] * len(students)
    ways: list[Callable[[Student | Record], object]] = [
        lambda each: (each.name, each.id),
        lambda each: each.id or each.name.casefold(),
    ]
    for sign_of in ways:
        free = {key: sign_of(record) for key, record in records.items() if key not in keys}
        signs = Counter(map(sign_of, students))
        stored = Counter(free.values())
        by_sign = {sign: key for key, sign in free.items() if signs[sign] == stored[sign] == 1}
        keys = [key or by_sign.get(sign_of(student), 0) for key, student in zip(keys, students, strict=True)]
    unused = count(max(records, default=0) + 1)
    return [key or next(unused) for key in keys]


@dataclass
class Plan:
    student: Student
    earlier: dict[str, Result]
    work: dict[str, str]  # a digest for each task
    exam: str

    @classmethod
    def of(cls, student: Student, earlier: dict[str, Result], rubric: Rubric, exam: str) -> "Plan":
        work = {task: work_digest(student, task, rubric) for task in rubric.tasks}
        return cls(student, earlier, work, exam)

    @property
    def to_try(self) -> list[str]:
        settled = {task: (result.work, result.exam) for task, result in self.earlier.items() if result.points}
        return [task for task, work in self.work.items() if settled.get(task) != (work, self.exam)]

    @property
    def programs(self) -> list[str]:
        """The files of Python that trying those tasks would run."""
        files = [each for task in self.to_try for each in _files_for(self.student, task)]
        return list(dict.fromkeys(each.file for each in files if each.role in ("check", "gate")))

    def results(self, tried: Mapping[str, Result]) -> dict[str, Result]:
        """Where the same work could not be run this time, its earlier points and their explanation stay."""
        results = {}
        for task, work in self.work.items():
            old, new = self.earlier.get(task, Result()), tried.get(task)
            if new and (new.points or not old.points or old.work != work):
                results[task] = replace(new, work=work, exam=self.exam)
            else:
                results[task] = old
        return results


def work_digest(student: Student, task: str, rubric: Rubric) -> str:
    """Of the files that the program tries, and of what they are worth."""
    contents = [digest_of({each.name: each.path}) for each in _files_for(student, task)]
    return digest(contents, {name: float(part.points) for name, part in rubric.tasks[task].items()})


def _files_for(student: Student, task: str) -> list[HandIn]:
    """A verifier's `checks:` line may name a file that we took for the gate."""
    files = student.all_of(*ROLES_OF_TASK[task])
    verifiers = " ".join(text_of(each.path).lower() for each in files if each.role == "verifier")
    return [*files, *(each for each in student.all_of("gate") if each.name.lower() in verifiers)]
