"""Asking a lab's `judge.py`, which knows the truth. It often runs the work, so it is confined."""

import filecmp
import os
from collections.abc import Iterator, Mapping
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from verifier_lab.agents.faults import RunFailed
from verifier_lab.confining.confinement import SCRATCH, Confinement, how_to_allow
from verifier_lab.confining.user_code import UserCode
from verifier_lab.confining.user_host import call_by_name, files_opened
from verifier_lab.errors import BadInput
from verifier_lab.labs.cases import Case
from verifier_lab.labs.scripted_agent import wrong_return
from verifier_lab.project.ignoring import PACKAGES
from verifier_lab.project.scripts import JUDGE_FILE, MEND_IT
from verifier_lab.project.workplace import copy_project, link

JUDGE_LIMIT_S = 600.0  # it may run a project's whole test suite
NOT_WORK = (*PACKAGES, SCRATCH, ".git", "__pycache__")


def files_left_in(run_folder: Path) -> Iterator[str]:
    for parent, folders, names in os.walk(run_folder):
        folders[:] = [name for name in folders if name not in NOT_WORK]
        yield from (Path(parent, name).relative_to(run_folder).as_posix() for name in names)


def changes(before: Mapping[str, Path], after: Mapping[str, Path]) -> set[str]:
    """The names of the files that were made, changed or removed. What an agent left as a link is never followed."""
    changed = {name for name, path in before.items() if name not in after and not path.is_dir()}
    for name, path in after.items():
        if name not in before or path.is_symlink() or not filecmp.cmp(before[name], path, shallow=False):
            changed.add(name)
    return changed


def ask_judge(
    files: Mapping[str, Path], changed: set[str], case: Case, answer: str, run_folder: Path, confinement: Confinement
) -> tuple[bool | None, str]:
    """Whether the worker was right, and why.

    The judge lies in a copy of `files` that has the run's changes, so that hidden tests beside it meet the work. If
    the judge itself opens a changed file there, it may have wanted the original, or a helper that is now the worker's.
    """
    whole = {"id": case.id, "kind": case.kind, **case.fields, "truth": case.truth}
    with TemporaryDirectory(prefix="verifier-lab-", ignore_cleanup_errors=True) as temporary:
        own = Path(temporary).resolve()
        copy_project({name: path for name, path in files.items() if name not in changed}, own)
        _link_changes(changed, run_folder, own)
        judge = UserCode(own / JUDGE_FILE, call_limit_s=JUDGE_LIMIT_S, confinement=confinement, folder=run_folder)
        try:
            with closing(judge):
                answered = judge.call(call_by_name, "judge", whole, answer, run_folder)
                opened = set(judge.call(files_opened))
        except BadInput as error:
            raise RunFailed("lab", str(error), how_to_allow(str(error)) or MEND_IT) from None
    if answered is None:
        raise RunFailed("lab", f"{JUDGE_FILE} must define judge(case, answer, folder).", MEND_IT)
    for name in sorted(changed):
        if str(own / name) in opened:
            return None, (
                f"{JUDGE_FILE} used the {name} beside it, which the run changed, so the work cannot be judged. "
                "Take the work from `folder`, and list under `hidden` what must stay as you wrote it."
            )
    line, result = answered
    right, why = result if isinstance(result, list) and len(result) == 2 else (result, "")
    if not isinstance(right, bool):
        cause = wrong_return(own / JUDGE_FILE, line, result, "True or False, alone or with a reason")
        raise RunFailed("lab", cause, MEND_IT)
    return right, str(why)


def _link_changes(changed: set[str], run_folder: Path, own: Path) -> None:
    """Links, which only the confined judge follows. Nothing is made below a link, which could lead anywhere."""
    for name in sorted(changed):
        path = own / name
        is_free = not os.path.lexists(path) and not any(each.is_symlink() or each.is_file() for each in path.parents)
        if is_free and (run_folder / name).is_file():
            path.parent.mkdir(parents=True, exist_ok=True)
            link(run_folder / name, path)
