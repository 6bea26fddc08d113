"""The measured table: scores of real models that ship with the course, each with every one of its runs.

`traces/measured/table.json` holds the attempts, so the table opens at once. A zip beside it holds each row's traces.
"""

import hashlib
import re
import zipfile
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct, structs

from verifier_lab.agents.recording import Casting, Recording
from verifier_lab.common.course import MEASURED_TABLE, course_file, writable_course
from verifier_lab.common.files import read_text, replacing, write_atomically
from verifier_lab.errors import BadInput
from verifier_lab.labs import Lab
from verifier_lab.labs.verifiers import Verifier
from verifier_lab.privacy.scrubbing import publishable
from verifier_lab.scoring.attempts import Attempt, Series
from verifier_lab.scoring.job import ScoreJob
from verifier_lab.scoring.wording import missed, rejected
from verifier_lab.tissue.scoreboard.words import RETYPED
from verifier_lab.trace import read_trace

FORMAT = 1
MAX_BYTES = 20_000_000


class Measured(Series, frozen=True, kw_only=True):
    casting: Casting
    hand_over: str
    seed: int
    served_by: str  # the quantisation, the server and the machine, in the words of whoever measured it
    command: str  # that remakes it
    prompts: str  # a digest of the agent files and tool descriptions that it was measured with

    @property
    def archive(self) -> str:
        return _archive(self.verifier, self.casting, self.hand_over)

    def recording(self, attempt: Attempt) -> Recording:
        try:
            with zipfile.ZipFile(course_file(MEASURED_TABLE).with_name(self.archive)) as archive:
                return Recording.of(read_trace(archive.read(f"{attempt.name}.jsonl")), replayed=True)
        except (OSError, KeyError, zipfile.BadZipFile):
            raise BadInput(f"traces/measured/{self.archive} is missing or damaged. Remake it: {self.command}") from None


class _Table(Struct):
    format: int
    rows: list[Measured]


def measured_table() -> list[Measured]:
    return _read(course_file(MEASURED_TABLE))


def check_publishing(job: ScoreJob) -> None:
    """A measured row took hours, so none is replaced unasked."""
    path = writable_course() / MEASURED_TABLE
    scenario = job.lab.scenario(job.cases[0], next(iter(job.verifiers.values())))
    casting = job.player.opening(scenario).casting
    assert casting
    for name in job.verifiers:
        archive = path.with_name(_archive(name, casting, job.lab.options["hand_over"]))
        if archive.exists():
            raise BadInput(f"The measured table has a row for {name} on this model. To replace it, add --force.")


def publish(job: ScoreJob, served_by: str, command: str) -> Path:
    """Add a finished job to the course's table. A row takes the place of one for the same model and verifier."""
    path = writable_course() / MEASURED_TABLE
    earlier = _read(path) if path.exists() else []
    rows = {row.archive: row for row in earlier}
    for series in job.series():
        prompts = prompts_digest(job.lab, job.verifiers[series.verifier])
        about = {
            "seed": job.seed,
            "hand_over": job.lab.options["hand_over"],
            "served_by": served_by,
            "command": command,
            "prompts": prompts,
        }
        row = Measured(**structs.asdict(series), **about)  # type: ignore[arg-type]
        with replacing(path.with_name(row.archive)) as file, zipfile.ZipFile(file, "w") as archive:
            for attempt in row.attempts:
                trace = publishable(job.trace_of(series, attempt).read_bytes())
                archive.writestr(zipfile.ZipInfo(f"{attempt.name}.jsonl"), trace, zipfile.ZIP_DEFLATED)
        rows[row.archive] = row
    write_table(path, list(rows.values()))
    return path


def write_table(path: Path, rows: list[Measured]) -> None:
    totals = b",\n".join(msgspec.json.encode(total_of(row)) for row in rows)
    attempts = b",\n".join(map(msgspec.json.encode, rows))
    write_atomically(path, b'{"format":%d,"totals":[\n%s\n],"rows":[\n%s\n]}\n' % (FORMAT, totals, attempts))


def prompts_digest(lab: Lab, verifier: Verifier) -> str:
    """Changes whenever the instructions or the tool descriptions that the verifier's model reads would."""
    read = [[verifier.definition.as_played()], lab.tools()]
    return hashlib.sha256(msgspec.json.encode(read, order="sorted")).hexdigest()[:16]


def total_of(row: Measured) -> dict[str, Any]:
    """Stored beside the attempts, so that the lesson can quote it without importing the scoreboard."""
    overruled = sum(attempt.verdict not in ("none", attempt.said) for attempt in row.attempts)
    total = row.total()
    in_words = {"missed": missed(total), "rejected": rejected(total)}
    return {**msgspec.to_builtins(total), "hand_over": row.hand_over, "overruled": overruled, **in_words}


def _archive(verifier: str, casting: Casting, hand_over: str) -> str:
    calls = "required" if casting.calls_required else "free"
    return re.sub(r"[^\w.-]+", "_", f"{casting.model} {verifier} {calls} {hand_over}").lower() + ".zip"


def _read(path: Path) -> list[Measured]:
    try:
        table = msgspec.json.decode(read_text(path, MAX_BYTES, MEASURED_TABLE), type=_Table)
    except msgspec.DecodeError as error:
        raise BadInput(f"{MEASURED_TABLE} is damaged, or is from a newer Verifier Lab: {error}.") from None
    if table.format > FORMAT:
        raise BadInput(f"{MEASURED_TABLE} was saved in format {table.format}: open it with a newer Verifier Lab.")
    rows = [row for row in table.rows if row.attempts]
    remarks = {"text": RETYPED}
    return [
        structs.replace(row, options=(("hand_over", row.hand_over),), remark=remarks.get(row.hand_over, ""))
        for row in rows
    ]
