"""What one user of the app may start. Pages reach runs, scores and files only through this."""

import re
import shutil
import threading
from pathlib import Path

from msgspec.structs import replace

from verifier_lab.agents.claude_code import ClaudeCode, ClaudeCodeMissing, find_claude
from verifier_lab.agents.player import Player, Scripts
from verifier_lab.agents.runs import SHUTDOWN_WAIT_S, Run, runs_in_progress
from verifier_lab.agents.saved_runs import TRACE_FILE
from verifier_lab.agents.scenario import Scenario
from verifier_lab.common.course import course_folder
from verifier_lab.common.files import explain_write_errors
from verifier_lab.course.classroom.saved_work import Limits, SavedWork
from verifier_lab.errors import LabError
from verifier_lab.labs import Lab
from verifier_lab.labs.finding import course_lab
from verifier_lab.labs.keeping import install_verifier
from verifier_lab.labs.verifiers import Verifier
from verifier_lab.models.choice import PlayerChoice
from verifier_lab.scoring.job import ScoreJob

__all__ = ["Limits", "Workspace"]

RUN_ID = re.compile(r"\w[\w-]{0,63}")
PROJECTOR_PAUSE_S = 0.25  # between scripted messages, so that an audience sees the lanes fill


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


_starting = threading.Lock()
_scores: dict[Path, ScoreInBackground] = {}  # the latest of each lab
_allowed: set[tuple[Path, tuple[str, ...]]] = set()  # each lab that may be started, with what it said it would start


class Workspace(SavedWork):
    @property
    def is_visitor(self) -> bool:
        return self.limits is not None

    def claude(self) -> ClaudeCode:
        if self.is_visitor:
            raise ClaudeCodeMissing("Live runs are off in a classroom: only the instructor can start one.")
        return ClaudeCode(find_claude(), budget_usd=PlayerChoice.load(self.folder).budget_usd)

    def player_choice(self) -> PlayerChoice:
        """Until the user chooses, Claude Code plays if it is there. Scripts play for a visitor."""
        choice = PlayerChoice(who="scripted") if self.is_visitor else PlayerChoice.load(self.folder)
        if choice.who in ("scripted", "model"):
            return choice
        try:
            self.claude()
        except ClaudeCodeMissing:
            return replace(choice, who="scripted")
        return replace(choice, who="claude")

    def player(self, choice: PlayerChoice) -> Player:
        if choice.who == "claude":
            return self.claude()
        if choice.who == "model":
            return choice.cast()
        return Scripts(pause_s=0 if self.is_visitor else PROJECTOR_PAUSE_S)

    def choose_player(self, choice: PlayerChoice) -> None:
        self._require_models()
        choice.save(self.folder)

    def may_start(self, lab: Lab) -> bool:
        return not lab.starts() or (lab.folder, tuple(lab.starts())) in _allowed

    def allow(self, lab: Lab) -> None:
        """It holds until the app ends, or until the lab would start something else."""
        if self.is_visitor:
            raise LabError("Only the host can allow a lab to start.")
        _allowed.add((lab.folder, tuple(lab.starts())))

    def start_score(self, job: ScoreJob) -> None:
        """A room shares one job for each lab, so a visitor scores only the lab's own versions."""
        if job.player.uses_a_model:
            self._require_models()
        if self.is_visitor and any(each not in job.lab.versions.shipped().values() for each in job.verifiers.values()):
            raise LabError("In a classroom, only the lab's own versions can be scored.")
        with _starting:
            going = self.score_in_background(job.lab)
            if going is None or going.done:
                if not job.player.uses_a_model and not self.is_visitor:
                    job.forget()
                _scores[job.lab.folder] = ScoreInBackground(job)

    def score_in_background(self, lab: Lab) -> ScoreInBackground | None:
        return _scores.get(lab.folder)

    def install(self, verifier: Verifier, lab: Lab | None = None) -> Path | None:
        if self.is_visitor:
            raise LabError("Only the host can install a verifier.")
        return install_verifier((lab or course_lab()).versions, verifier)

    def _require_models(self) -> None:
        if self.is_visitor:
            raise LabError("Models are off in a classroom: a visitor cannot make this machine contact a server.")

    def start(self, scenario: Scenario, player: Player) -> Run:
        """Start a run. If the very same one is going, as after a double click, that is the run."""
        if player.uses_a_model:
            self._require_models()
        with _starting:
            going = self._runs_in_progress()
            for run in going:
                if (run.scenario, run.player) == (scenario, player):
                    return run
            if self.limits:
                if len(going) >= self.limits.runs_at_once:
                    raise LabError("You have runs still going. Wait for one to finish.")
                self.check_upload(0)
                if len(self.run_folders()) + len(going) >= self.limits.runs:
                    advice = "Open one of yours, and press Remove this run"
                    raise LabError(
                        f"A visitor can keep {self.limits.runs} runs, so this one was not started. {advice}."
                    )
            return Run(scenario, player, runs=self.folder / "runs").start()

    def remove_run(self, run_id: str) -> None:
        trace = self.find_run(run_id)
        if isinstance(trace, Path):
            with explain_write_errors(trace.parent):
                shutil.rmtree(trace.parent)

    def remove_upload(self, name: str) -> None:
        """Remove a slide, and the copy that each run of it has kept. The runs still replay, from their traces."""
        uploads = self.uploads()
        if name not in uploads:
            return
        image = uploads[name].read_bytes()
        for run in self._runs_in_progress():
            if image in run.scenario.workplace.files.values():  # it will save a copy when it ends
                run.stop()
                if not run.wait(SHUTDOWN_WAIT_S):
                    raise LabError("A run of this slide is still ending, so nothing was removed. Try again.")
        other_slides = {*uploads, *(path.name for path in course_folder().glob("data/*"))} - {name}
        with explain_write_errors(self.folder / "runs"):
            for path in self.folder.glob("runs/*/data/*"):
                is_of_this_size = path.is_file() and path.stat().st_size == len(image)
                if is_of_this_size and path.name not in other_slides and path.read_bytes() == image:
                    path.unlink(missing_ok=True)
            uploads[name].unlink(missing_ok=True)  # last, so that the button is still there after a failure

    def find_run(self, run_id: str) -> Run | Path | None:
        """This user's run of that id: the run itself while it is going, then the path of its trace."""
        for run in self._runs_in_progress():
            if run.id == run_id:
                return run
        path = self.folder / "runs" / run_id / TRACE_FILE
        return path if RUN_ID.fullmatch(run_id) and path.is_file() else None

    def _runs_in_progress(self) -> list[Run]:
        return [run for run in runs_in_progress() if run.folder == self.folder / "runs"]
