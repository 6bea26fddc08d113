"""Twins that were made earlier can go bad. A file of theirs may be secret today, or a rebase may have doubled them."""

import json
from collections.abc import Collection, Mapping
from pathlib import Path

from verifier_lab.agents.saved_runs import new_run_id
from verifier_lab.common.course import home_folder
from verifier_lab.common.files import read_text, write_atomically
from verifier_lab.labs.cases import FixedWork
from verifier_lab.project import cases_file
from verifier_lab.project.fixed_work import is_made_by_cases
from verifier_lab.project.folder import PATCHES, Project
from verifier_lab.project.patches import changed_lines, without_files
from verifier_lab.project.repository import tree_of
from verifier_lab.project.twins.history import head_of, is_shallow

SPOILED = "which depends on a file that no run may see"


def clean_twins(project: Project) -> list[str]:
    """Rewrite the patches that `cases` made, and say what changed. The history still has all that they held."""
    head_of(project.folder)  # with no history at all, every pair would seem to have lost its commit
    twins = {case.id: case.work for case in project.cases if case.work and is_made_by_cases(project, case)}
    unusable = _unusable_pairs(project, twins.values())
    changes = []
    for case_id, work in twins.items():
        if work.pair in unusable:
            changes.append(f"Removed the pair “{work.title}”, {unusable[work.pair]}.")
        elif withheld := project.withheld_from(work):
            write_atomically(project.folder / PATCHES / f"{case_id}.patch", without_files(work.read_patch(), withheld))
            changes.append(f"Took {', '.join(withheld)} out of {PATCHES}/{case_id}.patch, since no run may see it.")
    removed = [case_id for case_id, work in twins.items() if work.pair in unusable]
    if harmless := [case_id for case_id in removed if unusable[twins[case_id].pair] != SPOILED]:
        changes.append(f"A copy of what was removed is in {_set_aside(project, harmless, twins)}.")
    if removed:
        others = "".join(line for case_id, line in _lines_of(project) if case_id not in removed)
        write_atomically((project.folder / cases_file.FILE).resolve(), others)
    for case_id in removed:
        (project.folder / PATCHES / f"{case_id}.patch").unlink()
    return list(dict.fromkeys(changes))


def _unusable_pairs(project: Project, twins: Collection[FixedWork]) -> dict[str | None, str]:
    unusable = {work.pair: SPOILED for work in twins if project.spoils(work)}
    has_every_commit = bool(twins) and not is_shallow(project.folder)
    seen = []
    for work in (work for work in twins if work.right and work.pair not in unusable):
        change = work.task, changed_lines(work.read_patch())
        if has_every_commit and not tree_of(project.folder, work.base or ""):
            unusable[work.pair] = "whose commit is no longer in the history"
        elif change in seen:
            unusable[work.pair] = "which was there twice"
        else:
            seen.append(change)
    return unusable


def _set_aside(project: Project, case_ids: Collection[str], twins: Mapping[str, FixedWork]) -> Path:
    """The commit may yet turn up, as after a fetch."""
    kept = home_folder() / "runs" / ".removed" / new_run_id()
    write_atomically(kept / cases_file.FILE, "".join(line for key, line in _lines_of(project) if key in case_ids))
    for case_id in case_ids:
        write_atomically(kept / PATCHES / f"{case_id}.patch", project.patch_of(case_id, twins[case_id]))
    return kept


def _lines_of(project: Project) -> list[tuple[str, str]]:
    """Each case's id, and its line as it was written."""
    lines = read_text(project.folder / cases_file.FILE, cases_file.MAX_BYTES, cases_file.FILE).split("\n")
    return [(str(json.loads(line)["id"]), f"{line}\n") for line in lines if line.strip()]
