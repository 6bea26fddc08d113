"""The grader's trouble is not the student's."""

import errno
import itertools
import os
import time
from contextlib import closing
from types import SimpleNamespace

import pytest

from tests.homework.hand_ins import BY_TIME, EXAMPLE
from verifier_lab.confining import user_code
from verifier_lab.confining.user_code import UserCode
from verifier_lab.confining.user_host import call_by_name
from verifier_lab.course.homework.exam import Exam
from verifier_lab.course.homework.marking import mark
from verifier_lab.course.homework.records import Record
from verifier_lab.course.homework.rubric import read_rubric
from verifier_lab.course.homework.sheet import Sheet
from verifier_lab.course.homework.students import read_student
from verifier_lab.errors import BadInput, LabError
from verifier_lab.tissue.scoreboard.cases import draw_cases


def answer_of(tmp_path, body, **options):
    (tmp_path / "mine.py").write_text(f"import os, time\ndef f():\n    {body}\n    return 'done'\n")
    with closing(UserCode(tmp_path / "mine.py", grading=True, **options)) as code:
        return code.call(call_by_name, "f")[1]


def test_a_pause_is_no_endless_loop(tmp_path, monkeypatch):
    clock = itertools.count(step=3600)  # an hour passes between any two looks at it
    monkeypatch.setattr(user_code, "time", SimpleNamespace(monotonic=lambda: next(clock), time=time.time))
    assert answer_of(tmp_path, "time.sleep(0.2)", call_limit_s=100, total_limit_s=100) == "done"


def test_an_endless_loop_is_still_the_students(tmp_path):
    with pytest.raises(BadInput, match="endless loop"):
        answer_of(tmp_path, "while True: pass", call_limit_s=1.5)


def test_a_process_that_is_killed_gets_one_more_try(tmp_path):
    (folder := tmp_path / "work").mkdir()
    once = "os.path.exists('killed') or (os.mkdir('killed'), os.kill(os.getpid(), 9))"
    assert answer_of(tmp_path, once, folder=folder) == "done"
    with pytest.raises(LabError, match=r"This machine could not run mine\.py: it was killed twice"):
        answer_of(tmp_path, "os.kill(os.getpid(), 9)")


@pytest.mark.parametrize("where", ["in the grader", "in the check"])
def test_a_full_disk_leaves_the_part_unmarked(where, hand_in, tmp_path, monkeypatch):
    def full(**_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    exam = Exam(read_rubric(), draw_cases(0)[:12], 1, 60)
    check = f"import os\n{EXAMPLE}\ndef save(report, evidence):\n    raise OSError(28, os.strerror(28))\n"
    student = read_student(hand_in({"check.py": check, "gate.py": BY_TIME}), tmp_path / "copies")
    if where == "in the grader":
        monkeypatch.setattr(user_code, "TemporaryDirectory", full)
    record = Record.of(student, mark(exam, student, exam.rubric.tasks))
    sheet = Sheet(1, record, {}, exam.rubric)
    assert (record.results["v3"].had_trouble, "v3" in sheet.to_mark, "points" in sheet.numbers) == (True, True, False)
    assert "This machine could not run check.py" in record.problems[0]
    assert ("gate" in sheet.numbers) == (where == "in the check")
