"""Runs in progress. Each has its own thread, outside any page, so it survives a reload and ends with the program."""

import atexit
import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from verifier_lab.agents.cast import Cast, Ensemble
from verifier_lab.agents.claude_code import ClaudeCode
from verifier_lab.agents.faults import RUN_DOCTOR, STOPPED, Fault, RunFailed
from verifier_lab.agents.live import run_live
from verifier_lab.agents.loop import AgentLoop
from verifier_lab.agents.recording import FORMAT, MODEL_FORMAT, Closing, Opening, Recording, annotation_line
from verifier_lab.agents.run_folder import run_folder
from verifier_lab.agents.saved_runs import new_run_id, runs_folder, save_run
from verifier_lab.agents.scenario import Scenario
from verifier_lab.agents.scripted import Scripted
from verifier_lab.agents.stream import Drafts, Line
from verifier_lab.agents.toolbox import Toolbox, open_toolbox
from verifier_lab.errors import BadInput, LabError
from verifier_lab.trace import Trace, TraceReader

SHUTDOWN_WAIT_S = 10.0  # enough to end a process tree and save what arrived

Player = ClaudeCode | Cast | None  # None is scripts alone

_in_progress: set["Run"] = set()


class Run:
    """One run of a scenario, played by `claude`, by a `cast` with a model, or else by scripts. It is always saved."""

    def __init__(
        self,
        scenario: Scenario,
        claude: ClaudeCode | None = None,
        *,
        cast: Cast | None = None,
        tools: Callable[[Path], AbstractContextManager[Toolbox]] | None = None,
        runs: Path | None = None,
        save: bool = True,
        pause_s: float = 0.0,
    ) -> None:
        if claude and cast:
            raise BadInput("A run is played by Claude Code or by a cast, not by both.")
        self.id = new_run_id()
        self.scenario = scenario
        self.path: Path | None = None  # of the saved trace
        self.save_error: str | None = None
        self.claude, self.cast = claude, cast
        self.folder = (runs or runs_folder()) if save else None
        self._pause_s = 0.0 if cast else pause_s  # between scripted messages, so that an audience can follow
        self._open_tools = tools or partial(open_toolbox, scenario.server_file)
        self._ensemble = Ensemble(cast, scenario) if cast else None
        self._drafts = Drafts()
        self._started = False
        self._output = bytearray()
        self._reader = TraceReader()
        self._lock = threading.RLock()
        self._stop = threading.Event()
        self._done = threading.Event()
        self._feed(annotation_line(opening_of(scenario, live=claude is not None, cast=cast)))

    @classmethod
    def played_by(cls, player: Player, scenario: Scenario, **options: Any) -> "Run":
        return cls(scenario, cast=player, **options) if isinstance(player, Cast) else cls(scenario, player, **options)

    def start(self) -> "Run":
        with self._lock:
            if not self._started:
                self._started = True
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
        return Recording.of(self._reader.trace)

    @property
    def done(self) -> bool:
        return self._done.is_set()

    @property
    def output(self) -> bytes:
        with self._lock:
            return bytes(self._output)

    @contextmanager
    def paused(self) -> Iterator[Recording]:
        """The run so far, which holds still inside the block. No line is read twice."""
        with self._lock:
            recording = Recording.of(self._reader.trace, running=not self.done)
            yield replace(recording, drafts=dict(self._drafts.by_lane))

    def _feed(self, lines: bytes) -> Trace:
        with self._lock:
            self._output += lines
            self._reader.feed(lines)
            return self._reader.trace

    def _work(self) -> None:
        folder: Path | None = None
        facts: dict[str, Any] = {}
        with ExitStack() as cleanup:
            cleanup.callback(self._done.set)
            cleanup.callback(_in_progress.discard, self)
            try:
                folder = cleanup.enter_context(run_folder(self.scenario))
                fault = self._run_agents(folder)
                facts = self.scenario.observe(folder) if self.scenario.observe else {}
            except LabError as error:
                fault = Fault("setup", str(error), RUN_DOCTOR)
            except Exception as error:  # nobody above this thread would see it
                logging.getLogger(__name__).exception("Run %s crashed", self.id)
                fault = Fault("crash", f"The run crashed: {error!r}.", RUN_DOCTOR)
            self._feed(annotation_line(Closing(fault, facts, self._ensemble.usage if self._ensemble else None)))
            try:
                self.path = save_run(self.folder, self.id, self.output, folder) if self.folder else None
            except LabError as error:
                self.save_error = f"This run was not saved. {error}"

    def _run_agents(self, folder: Path) -> Fault | None:
        if self.claude:
            return run_live(self.claude, self.scenario.server_name, folder, self._feed, self._stop)
        model = self._ensemble or Scripted(self.scenario.policies)
        with (
            self._open_tools(folder) as toolbox,
            closing(AgentLoop(model, self.scenario, toolbox, folder).run()) as lines,
        ):
            try:
                for line in lines:
                    self._take(line)
                    if self._stop.wait(self._pause_s) and line["type"] != "result":
                        return STOPPED
            except RunFailed as error:
                return error.fault
            finally:
                for line in self._drafts.as_lines(model.name):
                    self._take(line)
                self._drafts = Drafts()
        return None

    def _take(self, line: Line) -> None:
        with self._lock:
            if not self._drafts.take(line):
                self._feed(msgspec.json.encode(line | {"arrived_at": round(time.time(), 3)}) + b"\n")


def opening_of(scenario: Scenario, *, live: bool, cast: Cast | None = None) -> Opening:
    agents = {agent.name: agent.to_markdown() for agent in scenario.agents}
    settings = dict(scenario.settings)
    if cast:
        return Opening(MODEL_FORMAT, scenario.name, "model", scenario.request, settings, agents, cast.casting(scenario))
    return Opening(FORMAT, scenario.name, "live" if live else "scripted", scenario.request, settings, agents)


def runs_in_progress() -> list[Run]:
    return list(_in_progress)


@atexit.register
def stop_all_runs() -> None:
    runs = runs_in_progress()
    for run in runs:
        run.stop()
    for run in runs:
        run.wait(SHUTDOWN_WAIT_S)
