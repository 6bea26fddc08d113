"""Runs in progress. Each has its own thread, outside any page, so it survives a reload and ends with the program."""

import atexit
import logging
import threading
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from typing import Any

from verifier_lab.agents.faults import RUN_DOCTOR, Fault, RunFailed
from verifier_lab.agents.output import Output
from verifier_lab.agents.player import Player, Scripts
from verifier_lab.agents.recording import Closing, Recording, annotation_line
from verifier_lab.agents.run_folder import run_folder
from verifier_lab.agents.saved_runs import new_run_id, runs_folder, save_run
from verifier_lab.agents.scenario import Scenario
from verifier_lab.errors import LabError

SHUTDOWN_WAIT_S = 10.0  # enough to end a process tree and save what arrived

_in_progress: set["Run"] = set()


class Run:
    """One run of a scenario. Without a `player`, scripts play. It is saved however it ends."""

    def __init__(
        self, scenario: Scenario, player: Player | None = None, *, runs: Path | None = None, save: bool = True
    ) -> None:
        self.id = new_run_id()
        self.scenario = scenario
        self.player = player or Scripts()
        self.path: Path | None = None  # of the saved trace
        self.save_error: str | None = None
        self.folder = (runs or runs_folder()) if save else None
        self._output = Output()
        self._started = threading.Lock()  # taken once, and never given back
        self._stop = threading.Event()
        self._done = threading.Event()
        self._output.feed(annotation_line(self.player.opening(scenario)))

    def start(self) -> "Run":
        if self._started.acquire(blocking=False):
            _in_progress.add(self)
            threading.Thread(target=self._work, name=f"run-{self.id}", daemon=True).start()
        return self

    def stop(self) -> None:
        self._stop.set()

    def wait(self, timeout: float | None = None) -> bool:
        return self._done.wait(timeout)

    def finish(self) -> Recording:
        """Start, wait for the end and return the run. Ctrl-C stops it in good order."""
        try:
            self.start()
            while not self.wait(0.5):  # on Windows, Ctrl-C cannot end a wait that has no limit
                pass
        finally:
            self.stop()
            self.wait(SHUTDOWN_WAIT_S)
        return Recording.of(self._output.trace)

    @property
    def done(self) -> bool:
        return self._done.is_set()

    @property
    def output(self) -> bytes:
        return bytes(self._output)

    def paused(self) -> AbstractContextManager[Recording]:
        """The run so far, which holds still inside the block. No line is read twice."""
        return self._output.paused(running=not self.done)

    def _work(self) -> None:
        with ExitStack() as cleanup:
            cleanup.callback(self._done.set)
            cleanup.callback(_in_progress.discard, self)
            folder = None
            facts: dict[str, Any] = {}
            try:
                folder = cleanup.enter_context(run_folder(self.scenario))
                fault = self._play(folder)
                fault = self.scenario.workplace.fault_in(folder) or fault
                if self.scenario.observe:
                    facts = self.scenario.observe(folder, self._output.trace)
            except Exception as error:  # nobody above this thread would see it
                fault = _fault_of(error)
            closing = Closing(fault, facts, self._output.usage, self._output.settings_sent)
            self._output.feed(annotation_line(closing))
            self._save(folder)

    def _play(self, folder: Path) -> Fault | None:
        try:
            return self.player.play(self.scenario, folder, self._output, self._stop)
        except RunFailed as error:  # the folder still shows what was done until then
            return error.fault

    def _save(self, folder: Path | None) -> None:
        if self.folder is None:
            return
        try:
            self.path = save_run(self.folder, self.id, self.output, folder, self.scenario.workplace)
        except LabError as error:
            self.save_error = f"This run was not saved. {error}"


def _fault_of(error: Exception) -> Fault:
    if isinstance(error, LabError):
        return error.fault if isinstance(error, RunFailed) else Fault("setup", str(error), RUN_DOCTOR)
    logging.getLogger(__name__).exception("A run crashed")
    return Fault("crash", f"The run crashed: {error!r}.", RUN_DOCTOR)


def runs_in_progress() -> list[Run]:
    return list(_in_progress)


@atexit.register
def stop_all_runs() -> None:
    runs = runs_in_progress()
    for run in runs:
        run.stop()
    for run in runs:
        run.wait(SHUTDOWN_WAIT_S)
