"""Verifiers scored on a model. Each attempt is kept as its trace, so a job asks the server only for what is missing."""

import hashlib
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from verifier_lab.agents.cast import Cast
from verifier_lab.agents.definition import AgentDefinition
from verifier_lab.agents.recording import replay
from verifier_lab.agents.runs import Run
from verifier_lab.agents.scenario import Scenario
from verifier_lab.course import home_folder
from verifier_lab.errors import BadInput, LabError
from verifier_lab.files import write_atomically
from verifier_lab.scoring.attempts import Attempt, Series, attempt_name, attempts_frame
from verifier_lab.scoring.cases import DEFAULT_SEED, Case, first_cases
from verifier_lab.scoring.checkers import Checker, checker_names, of_verifier
from verifier_lab.scoring.rows import Row
from verifier_lab.scoring.stored_tools import describe_tools, open_pool_tools
from verifier_lab.tissue.extra_checks import check_sources
from verifier_lab.tissue.request import HandOver
from verifier_lab.tissue.verifiers import Verifier

if TYPE_CHECKING:
    import pandas

DEFAULT_CASES = 12
MAX_REPEATS = 20
MAX_JOBS = 32
# These are the model's own doing, so the attempt counts, with no verdict. Any other fault ends the job.
MODEL_FAULTS = ("empty", "repetition", "turns", "tokens", "context", "arguments", "unknown_tool", "call_as_text")


class _Task(NamedTuple):
    verifier: str
    case: Case
    repeat: int


class ModelScore:
    def __init__(
        self,
        verifiers: Sequence[Verifier],
        cast: Cast,
        *,
        seed: int = DEFAULT_SEED,
        cases: int = DEFAULT_CASES,
        repeats: int = 1,
        jobs: int = 1,
        hand_over: HandOver = "file",
    ) -> None:
        for name, value, most in (("--repeats", repeats, MAX_REPEATS), ("--jobs", jobs, MAX_JOBS)):
            if not 1 <= value <= most:
                raise BadInput(f"{name} must be from 1 to {most}, not {value}.")
        if not verifiers:
            raise BadInput("Choose at least one verifier to score.")
        self.cast, self.seed, self.jobs, self.hand_over = cast, seed, jobs, hand_over
        self.cases, self.repeats = first_cases(seed, cases), repeats
        self.folder = home_folder() / "runs" / ".scores"
        self._checkers = {
            name: replace(of_verifier(verifier, ()), name=name, hand_over=hand_over)
            for name, verifier in zip(checker_names(verifiers), verifiers, strict=True)
        }
        self._folders = {name: self.folder / self._identity(checker) for name, checker in self._checkers.items()}
        # One verifier after another, so that a server can reuse the prompt that it has already read.
        self._tasks = [
            _Task(name, case, repeat + 1) for name in self._checkers for repeat in range(repeats) for case in self.cases
        ]
        self._kept = {self._file(task): attempt for task in self._tasks if (attempt := self._saved(task))}
        self._runs: set[Run] = set()
        self._stopped = threading.Event()
        self._began, self._done_before = time.monotonic(), self.done

    @property
    def size(self) -> int:
        return len(self._tasks)

    @property
    def done(self) -> int:
        return sum(self._file(task) in self._kept for task in self._tasks)

    def progress(self) -> str:
        done = self.done
        if done in (self._done_before, self.size):
            return f"{done} of {self.size}"
        left = (time.monotonic() - self._began) / (done - self._done_before) * (self.size - done)
        return f"{done} of {self.size}, about {f'{left / 60:.0f} min' if left > 90 else f'{left:.0f} s'} left"

    def run(self) -> Iterator[Attempt]:
        """Make the attempts that are missing. Raises `LabError` at a fault that would spoil the rest."""
        self._began, self._done_before = time.monotonic(), self.done
        missing = {self._file(task): task for task in self._tasks if self._file(task) not in self._kept}
        with ThreadPoolExecutor(self.jobs) as pool:
            try:
                for future in as_completed([pool.submit(self._attempt, task) for task in missing.values()]):
                    if attempt := future.result():
                        yield attempt
            finally:
                self.stop()
                pool.shutdown()
                self._stopped.clear()  # so that the job can be run again

    def finish(self) -> "ModelScore":
        for _ in self.run():
            pass
        return self

    def stop(self) -> None:
        self._stopped.set()
        for run in list(self._runs):
            run.stop()

    def series(self) -> list[Series]:
        """One for each verifier that has made an attempt."""
        found = []
        for name, checker in self._checkers.items():
            files = [self._file(task) for task in self._tasks if task.verifier == name]
            if attempts := tuple(self._kept[file] for file in files if file in self._kept):
                found.append(Series(name, self.cast.casting(checker.on_case(self.cases[0])), self.hand_over, attempts))
        return found

    def rows(self) -> list[Row]:
        return [row for series in self.series() for row in series.rows()]

    def to_dataframe(self) -> "pandas.DataFrame":
        return attempts_frame(self.series())

    def trace_of(self, series: Series, attempt: Attempt) -> Path:
        return self._folders[series.verifier] / f"{attempt.name}.jsonl"

    def prompts(self, verifier: str) -> str:
        scenario = self._checkers[verifier].on_case(self.cases[0])
        return prompts_digest(agent for agent in scenario.agents if agent.name in self.cast.parts(scenario))

    def _attempt(self, task: _Task) -> Attempt | None:
        if self._stopped.is_set():
            return None
        run = Run(self._scenario(task), cast=self.cast, tools=partial(open_pool_tools, task.case.slide), save=False)
        self._runs.add(run)
        if self._stopped.is_set():  # it was set while this run was being made
            run.stop()
        recording = run.finish()
        self._runs.discard(run)
        if recording.fault and recording.fault.kind not in MODEL_FAULTS:
            self._stopped.set()  # also when this run alone was stopped, as it is when the program ends
            if recording.fault.kind == "stopped":
                return None
            raise LabError(str(recording.fault))
        write_atomically(self._file(task), run.output)
        attempt = self._kept[self._file(task)] = Attempt.of(task.case, task.repeat, recording)
        return attempt

    def _scenario(self, task: _Task) -> Scenario:
        return self._checkers[task.verifier].on_case(task.case)

    def _identity(self, checker: Checker) -> str:
        """Everything that could change a reply or a verdict. The key and the verifier's name could not."""
        scenario = checker.on_case(self.cases[0])
        address = getattr(self.cast.model, "base_url", "")
        parts = [self.prompts(checker.name), scenario.request, self.cast.casting(scenario), address, check_sources()]
        return hashlib.sha256(msgspec.json.encode([self.seed, *parts])).hexdigest()[:16]

    def _file(self, task: _Task) -> Path:
        return self._folders[task.verifier] / f"{attempt_name(task.case.slide.id, task.repeat)}.jsonl"

    def _saved(self, task: _Task) -> Attempt | None:
        try:
            recording = replay(self._file(task))
        except BadInput:
            return None
        whole = recording.opening and recording.closing and not recording.trace.problems
        return Attempt.of(task.case, task.repeat, recording) if whole else None


def prompts_digest(agents: Iterable[AgentDefinition]) -> str:
    """Changes whenever the instructions or the tool descriptions that a model reads would."""
    return hashlib.sha256(msgspec.json.encode([list(agents), describe_tools()], order="sorted")).hexdigest()[:16]
