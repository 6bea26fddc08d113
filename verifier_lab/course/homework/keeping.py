"""Putting a grading into the store, beside what earlier gradings and a person left there."""

from collections.abc import Mapping

from msgspec.structs import replace

from verifier_lab.course.homework.grading_again import Plan
from verifier_lab.course.homework.originality import digest_of_compared, signs_of_copying
from verifier_lab.course.homework.pieces import pieces_of
from verifier_lab.course.homework.records import Record, Result, digest
from verifier_lab.course.homework.store import Store
from verifier_lab.course.homework.taking_over import OldGradebook
from verifier_lab.course.workbench.levels import read_levels


def keep_grading(
    store: Store, plans: Mapping[int, Plan], tried: Mapping[int, Mapping[str, Result]], old: OldGradebook
) -> list[str]:
    """Returns a sentence for each thing that the instructor would not expect."""
    levels = read_levels()
    records = {key: replace(record, is_absent=True) for key, record in store.records().items()}
    said = []
    students = [plan.student for plan in plans.values()]
    compared = digest(digest_of_compared(students), [plan.exam for plan in plans.values()])
    is_known = all(key in records and records[key].compared == compared for key in plans)
    signs = [records[key].copying for key in plans] if is_known else signs_of_copying(students)
    for (key, plan), copying in zip(plans.items(), signs, strict=True):
        pieces = pieces_of(plan.student, levels)
        store.keep_contents((piece.digest, content) for piece, content in pieces.items())
        record = Record.of(plan.student, plan.results(tried.get(key, {})), pieces)
        records[key] = replace(record, copying=copying, compared=compared)
        before = Record("", results=plan.earlier).points
        for part, points in record.points.items():
            if before.get(part, points) != points:
                said.append(f"{record.name}: the program gave {before[part]:g} for {part}, and now gives {points:g}.")
    entries = old.entries(records)
    store.save(records, entries)
    return said + [
        f"{each.name}: no hand-in is here now. The marks are kept." for each in records.values() if each.is_absent
    ]
