"""The scorer: each verifier meets each case. A model's attempts are kept as traces, so none is asked for twice."""

import hashlib
import os
import threading
import time
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from verifier_lab.agents.player import Player, Scripts
from verifier_lab.agents.recording import Recording
from verifier_lab.agents.runs import Run
from verifier_lab.common.course import home_folder
from verifier_lab.common.files import write_atomically
from verifier_lab.common.text import counted, time_in_words
from verifier_lab.errors import BadInput, LabError
from verifier_lab.labs import Case, Lab
from verifier_lab.labs.finding import course_lab
from verifier_lab.labs.lab import DEFAULT_SEED
from verifier_lab.labs.replaying import replay
from verifier_lab.labs.verifiers import Verifier
from verifier_lab.scoring.attempts import (
    GATE_NOTICE,
    PROGRAM_NOTICE,
    SCRIPTED_NOTICE,
    Attempt,
    Series,
    attempt_name,
    attempts_frame,
)
from verifier_lab.scoring.in_memory import Known, known_for, whole_trace
from verifier_lab.scoring.line_up import LineUp
from verifier_lab.scoring.rows import Row
from verifier_lab.trace import read_trace

if TYPE_CHECKING:
    import pandas

DEFAULT_CASES = 12  # for a player that takes time or money. Scripts get them all
MAX_REPEATS = 20
MAX_JOBS = 32
# These spoil one attempt, which then has no verdict. Any other fault would spoil the rest too, and ends the job.
MODELS_OWN_FAULTS = ("empty", "repetition", "turns", "tokens", "arguments", "unknown_tool", "call_as_text", "budget")
SET_UP_FAULTS = ("context", "denied")  # the user can mend these, so the attempt is made again


@dataclass(eq=False)
class _Task:
    verifier: Verifier
    case: Case
    repeat: int
    file: Path | None = None  # of its trace. None for one that is made in memory
    attempt: Attempt | None = None
    is_done: bool = False
    why_again: str = ""  # if an earlier attempt does not count

    @property
    def has_a_sure_verdict(self) -> bool:
        """A program's rejection may be a crash."""
        if self.attempt is None or not self.attempt.has_a_verdict:
            return False
        return not (self.verifier.is_code and self.attempt.verdict == "rejected")


class ScoreJob:
    def __init__(
        self,
        verifiers: Sequence[Verifier],
        player: Player | None = None,
        *,
        lab: Lab | None = None,
        seed: int = DEFAULT_SEED,
        cases: int | Sequence[Case] | None = None,
        repeats: int = 1,
        jobs: int | None = None,
        options: Mapping[str, str] | None = None,
        each_on: Mapping[str, Player] | None = None,
    ) -> None:
        """`cases` is how many of the lab's to take, or cases of your own. Making a job contacts no model.

        `each_on` names players that differ from `player` only in their model. Every verifier gets a row on each.
        """
        if not verifiers:
            raise BadInput("Choose at least one verifier to score.")
        self.player = player or Scripts()
        self.lab = (lab or course_lab()).set_up_for(self.player, options)
        self.seed = seed
        self.cases = cases if isinstance(cases, Sequence) else self._first_cases(cases)
        self.repeats = _within("repeats", repeats, MAX_REPEATS)
        usual_jobs = 1 if self.player.uses_a_model else min(os.cpu_count() or 1, MAX_JOBS)
        self.jobs = _within("jobs", usual_jobs if jobs is None else jobs, MAX_JOBS)
        self.folder = home_folder() / "runs" / ".scores"
        self.gate = self.lab.score_sheet.gate(self.cases)
        if self.gate:  # it needs no model, so it gets its row even where nobody can play the verifiers
            can_play = self.player.uses_a_model or self.lab.score_sheet.scripts_play_verifiers()
            verifiers = [self.gate, *(each for each in verifiers if can_play or each.is_code)]
        self.line_up = LineUp(self.lab, verifiers, self.player, each_on or {})
        self.verifiers = self.line_up.verifiers
        self._shortcuts = {}
        if not self.player.uses_a_model:
            found = {name: self.lab.score_sheet.shortcut(verifier) for name, verifier in self.verifiers.items()}
            self._shortcuts = {name: shortcut for name, shortcut in found.items() if shortcut}
        self._shares_results = not isinstance(cases, Sequence)
        self._first: dict[str, Recording] = {}  # of each row. It says who played
        self._tasks = list(self._plan())
        self._runs: set[Run] = set()
        self._stopped = threading.Event()
        self._began = time.monotonic()
        self._done_before = self.done

    @property
    def size(self) -> int:
        return len(self._tasks)

    @property
    def done(self) -> int:
        return sum(task.is_done for task in self._tasks)

    @property
    def is_quick(self) -> bool:
        """Whether all of it runs in memory, so that a page can simply wait for it."""
        return len(self._shortcuts) == len(self.verifiers)

    @property
    def most_cost_usd(self) -> float:
        """Of the attempts that are still to be made."""
        return sum(self._player_of(task.verifier).budget_usd for task in self._tasks if not task.is_done)

    def cost_in_words(self) -> str:
        runs = self.most_cost_usd / self.player.budget_usd
        return (
            f"about ${self.most_cost_usd:.2f} for {counted(round(runs), 'run')}, if each reaches its budget of "
            f"${self.player.budget_usd:.2f}. That is no cap: a run is stopped only after the reply that passes it"
        )

    def progress(self) -> str:
        done = self.done
        if done in (self._done_before, self.size):
            return f"{done} of {self.size}"
        left_s = (time.monotonic() - self._began) / (done - self._done_before) * (self.size - done)
        return f"{done} of {self.size}, about {time_in_words(left_s)} left"

    def why_again(self) -> list[str]:
        """Why attempts that were made before are to be made again."""
        reasons = Counter(task.why_again for task in self._tasks if task.why_again and not task.is_done)
        return [f"To be made again, {count}x: {reason}" for reason, count in reasons.most_common(5)]

    def forget(self, *, only_without_verdict: bool = False, only_of: Collection[str] | None = None) -> None:
        """Make attempts again although they are kept. `only_of` names rows."""
        for task in self._tasks:
            is_named = only_of is None or task.verifier.name in only_of
            if is_named and not (only_without_verdict and task.has_a_sure_verdict):
                task.attempt, task.is_done, task.why_again = None, False, ""
        self._done_before = self.done

    def run(self) -> Iterator[Attempt]:
        """Make the attempts that are missing. Raises `LabError` at a fault that would spoil the rest."""
        self._began = time.monotonic()
        self._done_before = self.done
        self.lab.score_sheet.note_scored(self.verifiers.values())
        missing = [task for task in self._tasks if not task.is_done]
        yield from self._run_in_memory([task for task in missing if task.file is None])
        if missing and not (self.gate and missing[0].verifier.name == self.gate.name):  # or its own row will show it
            self.lab.score_sheet.require_a_sound_machine(missing[0].case)
        with ThreadPoolExecutor(self.jobs) as pool:
            try:
                for future in as_completed([pool.submit(self._run, task) for task in missing if task.file]):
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
        attempts: dict[str, list[Attempt]] = {}
        for task in self._tasks:
            if task.attempt:
                attempts.setdefault(task.verifier.name, []).append(task.attempt)
        series = [self._series_of(name, tuple(own)) for name, own in attempts.items()]
        if not series or series[0].made_by != GATE_NOTICE:
            return series
        return [*series, *(each.behind(series[0]) for each in series[1:])]

    @property
    def made_by(self) -> str:
        rows = [each for each in self.series() if each.verifier in self.verifiers and each.made_by != GATE_NOTICE]
        return " / ".join(dict.fromkeys(each.made_by for each in rows)) or GATE_NOTICE

    def rows(self) -> list[Row]:
        return [row for series in self.series() for row in series.rows()]

    def to_dataframe(self) -> "pandas.DataFrame":
        return attempts_frame(self.series())

    def about(self) -> dict[str, Any]:
        return self.lab.score_sheet.about(self.player, self.verifiers)

    def recording(self, series: Series, attempt: Attempt) -> Recording:
        """The very run that was counted."""
        task = self._task_of(series, attempt)
        return replay(task.file) if task.file else Recording.of(read_trace(self._trace_from_memory(task)))

    def trace_of(self, series: Series, attempt: Attempt) -> Path:
        """The trace's file. One that was made in memory is written now."""
        task = self._task_of(series, attempt)
        if task.file:
            return task.file
        path = self._folder_of(task.verifier) / f"{attempt.name}.seed{self.seed}.jsonl"
        write_atomically(path, self._trace_from_memory(task))
        return path

    def _series_of(self, name: str, attempts: tuple[Attempt, ...]) -> Series:
        if self.gate and name == self.gate.name:
            return Series(name, None, attempts, "scripted", GATE_NOTICE)
        known = tuple(sorted(self.lab.score_sheet.pairs_known_to(self.verifiers[name], self.cases)))
        if self.verifiers[name].is_code:
            return Series(name, None, attempts, "scripted", PROGRAM_NOTICE, known_pairs=known)
        casting, made_by = None, SCRIPTED_NOTICE
        if self.player.uses_a_model:
            casting = self._first[name].casting
            made_by = str(casting or self._first[name].source_label)
        options, remark = tuple(self.lab.options.items()), self.lab.score_sheet.remark()
        return Series(name, casting, attempts, self.player.source, made_by, options, remark, known)

    def _first_cases(self, count: int | None) -> Sequence[Case]:
        cases = self.lab.cases(self.seed)
        if count is None:
            return cases[: usual_count(cases)] if self.player.uses_a_model else cases
        return cases[: _within("cases", count, len(cases))]

    def _plan(self) -> Iterator[_Task]:
        """One verifier after another, so that a server can reuse the prompt that it has already read."""
        on_disk = [] if self.is_quick else self.cases
        fingerprints = {case.id: _digest(self.lab.fingerprint(case))[:8] for case in on_disk}
        for name, verifier in self.verifiers.items():
            tasks = [_Task(verifier, case, repeat) for repeat in range(1, self.repeats + 1) for case in self.cases]
            if name not in self._shortcuts:
                folder = self._folder_of(verifier)
                earlier = {path.name.rsplit(".", 2)[0] for path in folder.glob("*.jsonl")}
                for task in tasks:
                    stem = attempt_name(task.case.id, task.repeat)
                    task.file = folder / f"{stem}.{fingerprints[task.case.id]}.jsonl"
                    if stem in earlier:
                        self._take_kept(task, task.file)
            yield from tasks

    def _folder_of(self, verifier: Verifier) -> Path:
        options = list(self.lab.options.values()) or ["text"]  # stored attempts are found by exactly this digest
        played = verifier.definition.as_played(), verifier.files(), *options
        return self.folder / _digest([self.lab.name, *played, self._player_of(verifier).identity()])

    def _player_of(self, verifier: Verifier) -> Player:
        return self.line_up.players[verifier.name]

    def _take_kept(self, task: _Task, file: Path) -> None:
        if not file.exists():
            task.why_again = "The lab's files, its tools or the case have changed."
            return
        try:
            recording = replace(replay(file), replayed=False)
        except BadInput:
            recording = None
        if recording is None or not recording.opening or not recording.closing or recording.trace.problems:
            task.why_again = "The kept trace is damaged."
            return
        attempt = self._take(task, recording)
        if not attempt.has_a_verdict and not self._is_the_models_doing(recording):
            task.is_done, task.why_again = False, attempt.reason

    def _is_the_models_doing(self, recording: Recording) -> bool:
        lanes = recording.trace.lanes
        was_started = any(lane.agent == self.lab.manifest.checker for lane in lanes)
        was_denied = any(call.denied for lane in lanes for call in lane.tool_calls)
        return was_started and not was_denied and not (recording.fault and recording.fault.kind in SET_UP_FAULTS)

    def _take(self, task: _Task, recording: Recording) -> Attempt:
        self._first.setdefault(task.verifier.name, recording)
        task.attempt = Attempt.of(self.lab, task.case, task.repeat, recording)
        task.is_done = True
        return task.attempt

    def _run(self, task: _Task) -> Attempt | None:
        assert task.file
        if self._stopped.is_set():
            return None
        self.lab.score_sheet.require_a_truth(task.case)
        scenario = self.lab.scenario(task.case, task.verifier)
        run = Run(scenario, self._player_of(task.verifier), save=False)
        self._runs.add(run)
        if self._stopped.is_set():  # it was set while this run was being made
            run.stop()
        recording = run.finish()
        self._runs.discard(run)
        if recording.fault and recording.fault.kind not in (*MODELS_OWN_FAULTS, *SET_UP_FAULTS):
            self._stopped.set()  # also when this run alone was stopped, as it is when the program ends
            if recording.fault.kind == "stopped":
                return None
            raise LabError(f"Case {task.case.id}: {recording.fault}")
        self.lab.score_sheet.require_a_sound_machine(task.case, after=recording)
        write_atomically(task.file, run.output)
        return self._take(task, recording)

    def _run_in_memory(self, tasks: Sequence[_Task]) -> Iterator[Attempt]:
        known = {
            name: known_for(self.lab.folder, shortcut, self.seed) if self._shares_results else Known()
            for name, shortcut in self._shortcuts.items()
        }
        for task in tasks:
            name = task.verifier.name
            task.attempt = known[name].attempt(self.lab, self._shortcuts[name], task.case, task.repeat)
            task.is_done = True
            yield task.attempt

    def _trace_from_memory(self, task: _Task) -> bytes:
        return whole_trace(*self._shortcuts[task.verifier.name](task.case))

    def _task_of(self, series: Series, attempt: Attempt) -> _Task:
        """A row that joins a verifier with the gate has no runs of its own: each is one of theirs."""
        tasks = [task for task in self._tasks if (task.case.id, task.repeat) == (attempt.case, attempt.repeat)]
        own = [task for task in tasks if task.verifier.name == series.verifier]
        borrowed = [task for task in tasks if task.attempt and task.attempt.judgement is attempt.judgement]
        return (own or borrowed or tasks)[0]


def usual_count(cases: Sequence[Case]) -> int:
    """How many cases a model gets unless told. Twins were made to be scored, so it gets them all."""
    if any(case.work and case.work.pair for case in cases):
        return len(cases)
    return min(DEFAULT_CASES, len(cases))


def scoring_player(player: Player, lab: Lab, verifier: Verifier) -> Player:
    """The player as a score uses it unless told otherwise: for the verifier alone, if scripts can do the work."""
    return player.for_scoring(lab.scenario(lab.case(None), verifier)) if player.uses_a_model else player


def _within(name: str, value: int, most: int) -> int:
    if not 1 <= value <= most:
        raise BadInput(f"--{name} must be from 1 to {most}, not {value}.")
    return value


def _digest(value: object) -> str:
    return hashlib.sha256(msgspec.json.encode(value, order="sorted", enc_hook=repr)).hexdigest()[:16]
