"""Writing proved twins, and the command that proved them, into the lab's files."""

import hashlib
import json
import re
import textwrap
import unicodedata
from collections.abc import Collection, Sequence
from typing import Any

from verifier_lab.common.files import read_text, write_atomically
from verifier_lab.labs import manifest
from verifier_lab.project import cases_file
from verifier_lab.project.folder import PATCHES, Project
from verifier_lab.project.twins.change import REPORT, patch_of
from verifier_lab.project.twins.proving import Twins

ONLY_KNOWN = "This is the project's real code. It is only known to pass its tests."
MAX_NAME_CHARS = 32
AS_IT_IS = "# A patch must keep the ends of its lines, whatever core.autocrlf says.\n* -text\n"


def save_twins(project: Project, twins: Twins, taken: Collection[str]) -> list[str]:
    """Returns their ids, which are none of those `taken`. Which twin is `a` is left to chance."""
    change, defect = twins.change, twins.defect
    held_back = "The tests that were held back" if change.own_tests else "The project's tests"
    proof = f"In {defect.edit.path}, line {defect.line}, {defect.description}. {held_back} fail on it."
    truths: dict[bytes, dict[str, Any]] = {
        patch_of(change.right): {"right": True, "why": ONLY_KNOWN},
        patch_of(twins.wrong): {"right": False, "why": proof, "planted": [defect.edit.path, defect.line]},
    }
    ids = _ids_for(change.name, taken)
    lines = []
    for case_id, patch in zip(ids, sorted(truths, key=lambda patch: hashlib.sha256(patch).digest()), strict=True):
        write_atomically(project.folder / PATCHES / f"{case_id}.patch", patch)
        case: dict[str, Any] = {"id": case_id, "kind": twins.kind, "pair": change.id, "task": change.task}
        case |= {"report": REPORT, "base": change.base, "patch": f"{PATCHES}/{case_id}.patch"}
        if change.without:
            case["without"] = change.without
        lines.append(json.dumps(case | truths[patch]))
    write_atomically(project.folder / PATCHES / ".gitattributes", AS_IT_IS)
    path = project.folder / cases_file.FILE
    earlier = read_text(path, cases_file.MAX_BYTES, cases_file.FILE).rstrip("\n") if path.exists() else ""
    write_atomically(path.resolve(), "\n".join(filter(None, [earlier, *lines])) + "\n")
    return ids


def _ids_for(name: str, taken: Collection[str]) -> list[str]:
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    words = textwrap.shorten(" ".join(re.findall(r"[a-z0-9]+", plain)), MAX_NAME_CHARS, placeholder="")
    first = words.replace(" ", "-") or "change"
    stems = (first, *(f"{first}-{number}" for number in range(2, len(taken) + 2)))
    stem = next(stem for stem in stems if f"{stem}-a" not in taken and f"{stem}-b" not in taken)
    return [f"{stem}-a", f"{stem}-b"]


def keep_the_command(project: Project, command: Sequence[str]) -> None:
    """`score` runs it as the gate."""
    if tuple(command) != project.manifest.test:
        path = project.folder / manifest.FILE
        text = re.sub(
            r'^test *= *\[(?:"(?:\\.|[^"\\])*"|[^]"])*\].*\n?', "", read_text(path, manifest.MAX_BYTES), flags=re.M
        )
        write_atomically(path.resolve(), f"test = {json.dumps(list(command), ensure_ascii=False)}\n{text}")
