"""A score in the making. Each attempt is kept as its trace, so a job runs only what is missing."""

import hashlib
import os
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from verifier_lab.agents.cast import Cast
from verifier_lab.agents.playing import Player
from verifier_lab.agents.recording import Recording, replay
from verifier_lab.agents.runs import Run
from verifier_lab.common.course import home_folder
from verifier_lab.common.files import write_atomically
from verifier_lab.errors import BadInput, LabError
from verifier_lab.labs import Case, Lab, course_lab
from verifier_lab.labs.lab import DEFAULT_SEED
from verifier_lab.labs.verifiers import Verifier
from verifier_lab.scoring.attempts import SCRIPTED_NOTICE, Attempt, Series, attempt_name, attempts_frame
from verifier_lab.scoring.rows import Row

if TYPE_CHECKING:
    import pandas

DEFAULT_CASES = 12  # for a player that takes time or money. Scripts get them all
MAX_REPEATS = 20
MAX_JOBS = 32
# These are the model's own doing, so the attempt counts, with no verdict. Any other fault ends the job.
MODEL_FAULTS = (
    *("empty", "repetition", "turns", "tokens", "context", "arguments", "unknown_tool", "call_as_text"),
    *("budget", "denied"),
)


class _Task(NamedTuple):
    verifier: Verifier
    case: Case
    repeat: int
    file: Path


class ScoreJob:
    def __init__(
        self,
        verifiers: Sequence[Verifier],
        player: Player = None,
        *,
        lab: Lab | None = None,
        seed: int = DEFAULT_SEED,
        cases: int | None = None,
        repeats: int = 1,
        jobs: int | None = None,
        hand_over: str | None = None,
    ) -> None:
        self.lab, self.player, self.seed, self.repeats = lab or course_lab(), player, seed, repeats
        every_case = self.lab.cases(seed)
        count = cases if cases is not None else min(DEFAULT_CASES, len(every_case)) if player else len(every_case)
        self.jobs = jobs if jobs is not None else 1 if player else min(os.cpu_count() or 1, MAX_JOBS)
        limits = ("cases", count, len(every_case)), ("repeats", repeats, MAX_REPEATS), ("jobs", self.jobs, MAX_JOBS)
        for name, value, most in limits:
            if not 1 <= value <= most:
                raise BadInput(f"--{name} must be from 1 to {most}, not {value}.")
        if not verifiers:
            raise BadInput("Choose at least one verifier to score.")
        self.cases, self.hand_over = every_case[:count], self.lab.hand_over_for(player, hand_over)
        self.folder = home_folder() / "runs" / ".scores"
        names = self.lab.versions.names_for(verifiers)
        self.verifiers = {name: replace(each, name=name) for name, each in zip(names, verifiers, strict=True)}
        self._tasks = list(self._plan())
        self._kept: dict[Path, Attempt] = {}
        self._first: Recording | None = None  # which says who played
        for task in self._tasks:
            self._take_saved(task)
        self._runs: set[Run] = set()
        self._stopped = threading.Event()
        self._began, self._done_before = time.monotonic(), self.done

    @property
    def size(self) -> int:
        return len(self._tasks)

    @property
    def done(self) -> int:
        return sum(task.file in self._kept for task in self._tasks)

    def progress(self) -> str:
        done = self.done
        if done in (self._done_before, self.size):
            return f"{done} of {self.size}"
        left = (time.monotonic() - self._began) / (done - self._done_before) * (self.size - done)
        return f"{done} of {self.size}, about {f'{left / 60:.0f} min' if left > 90 else f'{left:.0f} s'} left"

    def forget(self) -> None:
        """Make every attempt again. Scripts cost nothing, and a server may depend on files outside its lab."""
        self._kept.clear()
        self._done_before = 0

    def run(self) -> Iterator[Attempt]:
        """Make the attempts that are missing. Raises `LabError` at a fault that would spoil the rest."""
        self._began, self._done_before = time.monotonic(), self.done
        missing = {task.file: task for task in self._tasks if task.file not in self._kept}
        with ThreadPoolExecutor(self.jobs) as pool:
            try:
                for future in as_completed([pool.submit(self._attempt, task) for task in missing.values()]):
                    if attempt := future.result():
                        yield attempt
            finally:
                self.stop()
                pool.shutdown()
                self._stopped.clear()  # so that the job can be run again

    def finish(self) -> "ScoreJob":
        for _ in self.run():
            pass
        return self

    def stop(self) -> None:
        self._stopped.set()
        for run in list(self._runs):
            run.stop()

    def series(self) -> list[Series]:
        """One for each verifier that has made an attempt."""
        if not (self._first and self._first.opening):
            return []
        source, casting = self._first.opening.source, self._first.casting
        made_by = str(casting or (self._first.source_label if self.player else SCRIPTED_NOTICE))
        files = {name: [t.file for t in self._tasks if t.verifier.name == name] for name in self.verifiers}
        kept = {name: tuple(self._kept[file] for file in own if file in self._kept) for name, own in files.items()}
        return [Series(name, casting, self.hand_over, own, source, made_by) for name, own in kept.items() if own]

    def rows(self) -> list[Row]:
        return [row for series in self.series() for row in series.rows()]

    def to_dataframe(self) -> "pandas.DataFrame":
        return attempts_frame(self.series())

    def trace_of(self, series: Series, attempt: Attempt) -> Path:
        wanted = series.verifier, attempt.case, attempt.repeat
        return next(task.file for task in self._tasks if (task.verifier.name, task.case.id, task.repeat) == wanted)

    def _plan(self) -> Iterator[_Task]:
        """One verifier after another, so that a server can reuse the prompt that it has already read."""
        fingerprints = [_digest(self.lab.fingerprint(case))[:8] for case in self.cases]
        for verifier in self.verifiers.values():
            about = [
                self.lab.name,
                verifier.definition.as_played(),
                verifier.files(),
                self.hand_over,
                self._who_plays(),
            ]
            folder = self.folder / _digest(about)
            for repeat in range(1, self.repeats + 1):
                for case, fingerprint in zip(self.cases, fingerprints, strict=True):
                    yield _Task(verifier, case, repeat, folder / f"{attempt_name(case.id, repeat)}.{fingerprint}.jsonl")

    def _who_plays(self) -> object:
        """Everything about the player that could change a reply. The key could not."""
        if not isinstance(cast := self.player, Cast):
            return cast and ["Claude Code", cast.model]
        server = [getattr(cast.model, name, None) for name in ("name", "base_url", "settings")]
        return [*server, cast.plays, cast.calls_required]

    def _attempt(self, task: _Task) -> Attempt | None:
        if self._stopped.is_set():
            return None
        self._runs.add(run := self.lab.run_to_score(task.case, task.verifier, self.player, self.hand_over))
        if self._stopped.is_set():  # it was set while this run was being made
            run.stop()
        recording = run.finish()
        self._runs.discard(run)
        if recording.fault and recording.fault.kind not in MODEL_FAULTS:
            self._stopped.set()  # also when this run alone was stopped, as it is when the program ends
            if recording.fault.kind == "stopped":
                return None
            raise LabError(f"Case {task.case.id}: {recording.fault}")
        write_atomically(task.file, run.output)
        return self._take(task, recording)

    def _take_saved(self, task: _Task) -> None:
        try:
            recording = replay(task.file)
        except BadInput:
            return
        if recording.opening and recording.closing and not recording.trace.problems:
            self._take(task, replace(recording, replayed=False))

    def _take(self, task: _Task, recording: Recording) -> Attempt:
        self._first = self._first or recording
        self._kept[task.file] = Attempt.of(self.lab, task.case, task.repeat, recording)
        return self._kept[task.file]


class ScoreInBackground:
    """A job in a thread of its own, outside any page, so that it survives a reload."""

    def __init__(self, job: ScoreJob) -> None:
        self.job = job
        self.error: str | None = None
        self._thread = threading.Thread(target=self._work, name="score", daemon=True)
        self._thread.start()

    @property
    def done(self) -> bool:
        return not self._thread.is_alive()

    def _work(self) -> None:
        try:
            self.job.finish()
        except LabError as error:
            self.error = str(error)


def _digest(value: object) -> str:
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).hexdigest()[:16]
