"""What `audit --json` prints. People pass it on, so it names no home folder, of theirs or of anyone else."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from verifier_lab.audit import Audit, other_subagents, totals
from verifier_lab.audit.copies import AuditInFile
from verifier_lab.audit.pairs import choice_of
from verifier_lab.privacy.paths import Anonymizer
from verifier_lab.trace import Trace


class Subagent(NamedTuple):
    """One that is in no pair."""

    id: str | None
    agent: str | None
    title: str
    choice: str  # what to give `--checker` for it


class TraceFile(NamedTuple):
    """What is kept of a file once it has been audited. A folder's traces would not all fit in memory."""

    short_name: str  # its path from the folder that the user named, or else its own name
    project: str = ""
    folders: Iterable[str] = ()
    notes: Iterable[str] = ()
    others: Iterable[Subagent] = ()
    why_skipped: str = ""

    @classmethod
    def of(cls, trace: Trace, audits: list[Audit], short_name: str) -> "TraceFile":
        notes = list(trace.notes())
        if unread := len(trace.problems) + trace.unlisted_problems:
            notes.append(f"Lines that could not be read, and may have held calls: {unread:,}.")
        choices = choice_of(trace.lanes)
        others = [
            Subagent(lane.id, lane.agent, lane.title, choices[lane.id]) for lane in other_subagents(trace, audits)
        ]
        return cls(short_name, trace.first_folder, trace.folders, notes, others)


def as_json(reviews: list[AuditInFile], files: dict[str, TraceFile], chosen_by: str) -> dict[str, Any]:
    anonymizer = Anonymizer([*files, *(folder for file in files.values() for folder in file.folders)])
    names = {path: anonymizer.path(path, otherwise=file.short_name) for path, file in files.items()}
    skipped = [
        {"trace": names[path], "reason": anonymizer.text(file.why_skipped.replace(str(Path(path)), names[path]))}
        for path, file in files.items()
        if file.why_skipped
    ]
    return {
        "pairs": [_pair(review, names, files[review.file].project, anonymizer) for review in reviews],
        "totals": totals(review.audit for review in reviews),
        "chosen_by": chosen_by,
        "other_subagents": [
            {"trace": names[path], "id": other.id, "agent": other.agent}
            for path, file in files.items()
            for other in file.others
        ],
        "notes": [f"{names[path]}: {note}" for path, file in files.items() for note in file.notes],
        "skipped": skipped,
    }


def _pair(review: AuditInFile, names: dict[str, str], project: str, anonymizer: Anonymizer) -> dict[str, Any]:
    each = review.audit
    return {
        "trace": names[review.file],
        "also_in": [names[path] for path in review.also_in],
        "worker": each.worker and each.worker.id,
        "checker": each.checker.id,
        "worker_agent": each.worker_agent,
        "checker_agent": each.checker.agent,
        "concerns": [concern.name for concern in each.concerns],
        "advice": [
            {
                "concern": concern.name,
                "sentence": concern.sentence,
                "calls": [call.id for call in each.telling_calls],
                "next_step": concern.next_step,
            }
            for concern in each.concerns
        ],
        "finding": each.finding,
        "counts": each.counts,
        "verdict": each.verdict,
        "verdict_lines": [anonymizer.text(line) for line in each.verdict_lines],
        "handed": replace(each.handed, paths=tuple(anonymizer.path(path, project) for path in each.handed.paths)),
        "unopened": each.unopened and [anonymizer.path(path, project) for path in each.unopened],
        "caveat": each.caveat,
        "calls": [
            {
                "id": judged.call.id,
                "name": judged.call.name,
                "kind": judged.kind,
                "reason": anonymizer.text(judged.reason),
                "worker_call": judged.worker_call and judged.worker_call.id,
            }
            for judged in each.calls
        ],
    }
