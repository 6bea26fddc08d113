"""Twins that were made earlier can hold a file that is ignored or hidden today. Its text must not stay in a patch."""

import json
from collections.abc import Collection

from verifier_lab.common.files import read_text, write_atomically
from verifier_lab.project import cases_file
from verifier_lab.project.folder import PATCHES, Project
from verifier_lab.project.patches import without_files


def clean_twins(project: Project) -> list[str]:
    """Rewrite the patches that `cases` made, and say what changed. The history still has all that they held."""
    twins = {
        case.id: (case.work, case.work.patch)
        for case in project.cases
        if case.work and case.work.patch == project.folder / PATCHES / f"{case.id}.patch" and case.work.base
        if case.work.pair and case.work.patch
    }
    spoiled = {work.pair for work, _ in twins.values() if project.spoils(work)}
    changes = []
    for case_id, (work, path) in twins.items():
        if work.pair in spoiled:
            changes.append(f"Removed the pair {work.pair}, which depends on a file that no run may see.")
        elif withheld := project.withheld_from(work):
            write_atomically(path, without_files(work.read_patch(), withheld))
            changes.append(f"Took {', '.join(withheld)} out of {PATCHES}/{case_id}.patch, since no run may see it.")
    removed = {case_id: path for case_id, (work, path) in twins.items() if work.pair in spoiled}
    if removed:
        _remove_lines(project, removed)
    for path in removed.values():
        path.unlink()
    return list(dict.fromkeys(changes))


def _remove_lines(project: Project, case_ids: Collection[str]) -> None:
    path = project.folder / cases_file.FILE
    lines = [line for line in read_text(path, cases_file.MAX_BYTES, cases_file.FILE).split("\n") if line.strip()]
    kept = [line for line in lines if str(json.loads(line)["id"]) not in case_ids]
    write_atomically(path.resolve(), "".join(f"{line}\n" for line in kept))
