"""The part of `grade` that keeps a class's marks: it tries what is new, writes the files and opens the page."""

import sys
import threading
import webbrowser
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial

from verifier_lab.cli.running import note, show
from verifier_lab.common.files import write_atomically
from verifier_lab.common.parallel import in_parallel
from verifier_lab.common.text import counted
from verifier_lab.course.homework.desk import Desk
from verifier_lab.course.homework.exam import Exam
from verifier_lab.course.homework.grading_again import Plan, keys_for
from verifier_lab.course.homework.hand_ins import Student
from verifier_lab.course.homework.keeping import keep_grading
from verifier_lab.course.homework.marking import mark
from verifier_lab.course.homework.records import Record, Result
from verifier_lab.course.homework.rubric import Rubric
from verifier_lab.course.homework.store import FILE, Store
from verifier_lab.course.homework.taking_over import OldGradebook
from verifier_lab.course.homework.writing import Places
from verifier_lab.errors import BadInput, LabError

MOST_NAMED = 8

Tried = dict[int, dict[str, Result]]  # by key and task


class ClassMarking:
    """Making one refuses whatever is in the way, and writes nothing. So a mistake costs no waiting."""

    def __init__(self, places: Places, students: list[Student], rubric: Rubric, exam: str, *, force: bool) -> None:
        self.places, self.rubric, self.force = places, rubric, force
        with ExitStack() as cleanup:
            store = cleanup.enter_context(closing(Store(places.marking))) if (places.marking / FILE).exists() else None
            stored = store.records() if store else {}
            known = {(record.name, record.id) for record in stored.values()}
            self.is_another_class = bool(stored) and not any((each.name, each.id) in known for each in students)
            records = {} if self.is_another_class else stored
            self.is_first = not records
            self.students = dict(zip(keys_for(students, records), students, strict=True))
            old = self._old_gradebook()
            if (self.is_another_class or (old.others and not old.lines_of)) and not force:
                raise BadInput(
                    f"{places.first} has none of these students. Name another file, or add --force to replace it."
                )
            has_begun = bool(records or old.lines_of)  # from then on, an edited file gets a new one beside it
            for path in filter(None, (places.gradebook, places.upload)):
                places.outputs(path, store, force=force or has_begun).check(path)
        earlier = {key: records[key].results if key in records else old.results(key) for key in self.students}
        self.plans = {key: Plan.of(student, earlier[key], rubric, exam) for key, student in self.students.items()}

    def _old_gradebook(self) -> OldGradebook:
        old = OldGradebook(self.rubric, self.students)
        if self.is_first and self.places.gradebook:
            old.read(self.places.gradebook)
        return old

    def programs(self) -> list[str]:
        return [file for plan in self.plans.values() for file in plan.programs]

    def try_what_is_new(self, make_exam: Callable[[], Exam]) -> Tried:
        waiting = {key: plan for key, plan in self.plans.items() if plan.to_try}
        tried: Tried = {}
        if waiting:
            found = in_parallel(partial(_try, make_exam()), list(waiting.values()))
            for (key, plan), results in zip(waiting.items(), found, strict=True):
                tried[key] = results
                record = Record.of(plan.student, plan.results(results))
                said = " ".join([f"{sum(record.points.values()):g} points.", *record.problems])
                note(f"[{len(tried)}/{len(waiting)}] {record.name}: {said[:400]}")
        return tried

    def keep(self, tried: Tried) -> Store:
        """The caller closes the store."""
        places = self.places
        if self.is_another_class:
            stored = places.marking / FILE
            (copy := places.copy_of(stored)).parent.mkdir(exist_ok=True)
            stored.replace(copy)
            note(f"The other class's marks are now in {copy}.")
        old = self._old_gradebook()  # again, because the instructor may have saved it while the program worked
        if not old.lines_of:
            old.others.clear()
        with ExitStack() as on_failure:
            store = on_failure.enter_context(closing(Store(places.marking)))
            if self.is_first and store.records():
                raise BadInput(f"Another `grade` has written {store.path} meanwhile. Run this command again.")
            if places.gradebook and old.lines_of:
                write_atomically(copy := places.copy_of(places.gradebook), places.gradebook.read_bytes())
                note(f"The marks in {places.gradebook} are taken over. That file is kept as {copy}.")
            for sentence in keep_grading(store, self.plans, tried, old):
                note(sentence)
            on_failure.pop_all()
        return store


def _try(exam: Exam, plan: Plan) -> dict[str, Result]:
    return mark(exam, plan.student, plan.to_try)


def work_at(desk: Desk, *, with_page: bool, force: bool) -> None:
    desk.write_files(force=force)
    _report(desk)
    if with_page:
        from verifier_lab.course.homework.page.serving import serve  # here, so that `homework` starts without it

        serve(desk, _announce)
        desk.write_files()  # one may have been open in a spreadsheet
        show([""])
        _report(desk)
    elif not all(map(desk.is_done, desk.sheets.values())):
        show(["To mark them in the browser, run the same command with --mark."])
    if desk.unwritten:
        raise LabError(f"{counted(len(desk.unwritten), 'file')} could not be written. Mend the cause, and grade again.")


def _report(desk: Desk) -> None:
    show([f"Hand-ins: {desk.progress()}.", *desk.files_in_words()])
    for heading, students in desk.remarks().items():
        more = f"; and {len(students) - MOST_NAMED} more, whom the page lists" if len(students) > MOST_NAMED else ""
        show([f"{heading}: {'; '.join(students[:MOST_NAMED])}{more}."])  # Canvas's names hold commas
    for sentence in desk.warnings:
        note(sentence)


def _announce(link: str) -> None:
    show([f"Mark at {link}  (Ctrl-C ends it, and loses nothing)"])
    if sys.stdout.isatty():
        threading.Thread(target=webbrowser.open, args=(link,), daemon=True).start()
