"""The score that the `score` command made last, so that the app can show it whatever its own choices are."""

import time
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from verifier_lab.agents.recording import Recording
from verifier_lab.common.course import home_folder
from verifier_lab.common.files import tag_of, write_atomically
from verifier_lab.errors import LabError
from verifier_lab.labs import Lab
from verifier_lab.labs.replaying import replay
from verifier_lab.scoring.attempts import Attempt, Series
from verifier_lab.scoring.job import ScoreJob


class LastScore(Struct, frozen=True):
    command: str
    made_at: str
    series: list[Series]
    compared: tuple[str, str]  # the two rows that it ended on
    traces: dict[str, dict[str, str]]  # by row and attempt: the file, within the home folder

    @classmethod
    def of(cls, lab: Lab) -> "LastScore | None":
        with suppress(OSError, msgspec.DecodeError):
            return msgspec.json.decode(_file_of(lab).read_bytes(), type=cls)
        return None

    def recording(self, series: Series, attempt: Attempt) -> Recording:
        return replay(home_folder() / self.traces[series.verifier][attempt.name])


def keep_as_last(job: ScoreJob, command: str) -> None:
    series = job.series()
    names = [each.verifier for each in series]
    traces = {
        each.verifier: {
            one.name: job.trace_of(each, one).relative_to(home_folder()).as_posix() for one in each.attempts
        }
        for each in series
    }
    compared = [(names[0], names[0]), *(pair for pair in job.line_up.rows_to_compare() if set(pair) <= set(names))][-1]
    last = LastScore(command, time.strftime("%Y-%m-%d %H:%M"), series, compared, traces)
    with suppress(LabError, UnicodeError):  # the score is printed all the same
        write_atomically(_file_of(job.lab), msgspec.json.encode(last))


def _file_of(lab: Lab) -> Path:
    return home_folder() / "runs" / ".scores" / f"last-{tag_of(lab.folder)}.json"
