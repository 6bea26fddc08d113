"""What one user of the app may do, and where their work is kept. Pages reach runs and files only through this."""

import re
import shutil
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from msgspec.structs import replace

from verifier_lab.agents.cast import Cast
from verifier_lab.agents.claude_code import ClaudeCode, ClaudeCodeMissing, find_claude
from verifier_lab.agents.runs import Run, runs_in_progress
from verifier_lab.agents.saved_runs import TRACE_FILE, SavedRun, list_runs
from verifier_lab.agents.scenario import Scenario
from verifier_lab.errors import BadInput, LabError
from verifier_lab.files import decode_text, size_in_words, write_atomically
from verifier_lab.loading import load
from verifier_lab.models.choice import PlayerChoice
from verifier_lab.tissue import verifiers
from verifier_lab.tissue.verifiers import Verifier
from verifier_lab.trace.limits import MAX_UNPACKED_BYTES
from verifier_lab.trace.uploads import UploadedTraces

if TYPE_CHECKING:
    from verifier_lab.scoring import ModelScore
    from verifier_lab.scoring.background import ScoreInBackground

RUN_ID = re.compile(r"\w[\w-]{0,63}")
UNPACKS_TO = 4  # how many times the limit on uploads a visitor's zip may hold
PROJECTOR_PAUSE_S = 0.25  # between scripted messages, so that an audience sees the lanes fill


class Limits(NamedTuple):
    """What one visitor to a classroom may keep."""

    runs: int = 20  # the oldest goes when another starts
    runs_at_once: int = 2
    verifiers: int = 20
    slides: int = 3  # the oldest goes
    upload_bytes: int = 5_000_000
    pixels: int = 4_000_000  # a small file can hold a huge image, and measuring takes 20 bytes a pixel
    traces: int = 3


_starting = threading.Lock()
_scores: dict[Path, "ScoreInBackground"] = {}  # each user's latest


@dataclass(frozen=True)
class Workspace:
    folder: Path
    limits: Limits | None = None  # None for the owner of this machine

    @property
    def is_visitor(self) -> bool:
        return self.limits is not None

    def claude(self) -> ClaudeCode:
        if self.is_visitor:
            raise ClaudeCodeMissing("Live runs are off in a classroom: they would spend the host's money.")
        return ClaudeCode(find_claude())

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

    def choose_player(self, choice: PlayerChoice) -> None:
        self._require_models()
        choice.save(self.folder)

    def start_score(self, job: "ModelScore") -> None:
        self._require_models()
        with _starting:
            if not (going := self.score_in_background()) or going.done:
                _scores[self.folder] = load("verifier_lab.scoring.background").ScoreInBackground(job)

    def score_in_background(self) -> "ScoreInBackground | None":
        return _scores.get(self.folder)

    def _require_models(self) -> None:
        if self.is_visitor:
            raise LabError("Models are off in a classroom: a visitor cannot make this machine contact a server.")

    def start(self, scenario: Scenario, *, live: bool = False, cast: Cast | None = None) -> Run:
        """Start a run. If the very same one is going, as after a double click, that is the run."""
        claude = self.claude() if live else None
        if cast:
            self._require_models()
        with _starting:
            going = self._runs_in_progress()
            wanted = scenario, claude, cast
            if twin := next((run for run in going if (run.scenario, run.claude, run.cast) == wanted), None):
                return twin
            if self.limits:
                if len(going) >= self.limits.runs_at_once:
                    raise LabError("You have runs still going. Wait for one to finish.")
                _keep_newest(self.folder / "runs", self.limits.runs - 1 - len(going))
            pause_s = 0 if self.is_visitor else PROJECTOR_PAUSE_S
            return Run(scenario, claude, cast=cast, runs=self.folder / "runs", pause_s=pause_s).start()

    def find_run(self, run_id: str) -> Run | Path | None:
        """This user's run of that id: the run itself while it is going, then the path of its trace."""
        if going := next((run for run in self._runs_in_progress() if run.id == run_id), None):
            return going
        path = self.folder / "runs" / run_id / TRACE_FILE
        return path if RUN_ID.fullmatch(run_id) and path.is_file() else None

    def saved_runs(self) -> tuple[list[SavedRun], list[str]]:
        return list_runs(self.folder / "runs")

    def _runs_in_progress(self) -> list[Run]:
        return [run for run in runs_in_progress() if run.folder == self.folder / "runs"]

    def verifiers(self) -> tuple[dict[str, Verifier], list[str]]:
        """v1, v2 and this user's own by name, and a sentence for each that could not be read."""
        saved, damaged = verifiers.saved_verifiers(self.folder / "verifiers")
        shipped = {name: verifiers.load_verifier(name) for name in verifiers.SHIPPED}
        return shipped | {each.name: each for each in saved if each.name not in shipped}, damaged

    def save_verifier(self, name: str, text: str, *, overwrite: bool = False) -> Verifier:
        folder = self.folder / "verifiers"
        names = {path.stem.casefold() for path in folder.glob("*.md")} | {name.strip().casefold()}
        if self.limits and len(names) > self.limits.verifiers:
            raise LabError(f"A visitor can keep {self.limits.verifiers} verifiers: replace one of yours.")
        return verifiers.save_verifier(folder, name, text, overwrite=overwrite)

    def install(self, verifier: Verifier) -> Path | None:
        if self.is_visitor:
            raise LabError("Only the host can install a verifier.")
        return verifiers.install(verifier)

    def draft(self, kind: Literal["verifier", "report"]) -> str | None:
        """What was being typed, so that a reload does not lose it."""
        path = self.folder / f"verifiers/.{kind}.draft"
        return decode_text(path.read_bytes()) if path.is_file() else None

    def keep_draft(self, kind: Literal["verifier", "report"], text: str) -> None:
        self.check_upload(len(text))
        write_atomically(self.folder / f"verifiers/.{kind}.draft", text.encode(errors="replace"))

    def slides(self) -> dict[str, Path]:
        return {path.name: path for path in sorted((self.folder / "uploads").glob("[!.]*")) if path.is_file()}

    def keep_slide(self, name: str, data: bytes) -> str:
        """Keep an uploaded slide, under another name if this one is taken. Returns the name."""
        # Imported here, because the lesson opens without an image library.
        from verifier_lab.tissue.images import read_image
        from verifier_lab.tissue.scenario import slide_from_bytes

        self.check_upload(len(data))
        if self.limits:
            read_image(data, name, self.limits.pixels)
        folder = self.folder / "uploads"
        path = first_choice = folder / Path(slide_from_bytes(data, name).path).name
        number = 1
        while path.exists() and path.read_bytes() != data:
            number += 1
            path = first_choice.with_stem(f"{first_choice.stem}_{number}")
        write_atomically(path, data)
        if self.limits:
            _keep_newest(folder, self.limits.slides)
        return path.name

    def uploaded_traces(self) -> UploadedTraces:
        most = self.limits.upload_bytes * UNPACKS_TO if self.limits else MAX_UNPACKED_BYTES
        return UploadedTraces(self.folder / "uploads/.traces", most)

    def keep_trace(self, files: Mapping[str, bytes]) -> str:
        self.check_upload(sum(map(len, files.values())))
        store = self.uploaded_traces()
        if self.limits and len(store.titles()) >= self.limits.traces:
            raise LabError(f"A visitor can keep {self.limits.traces} traces: remove one below.")
        return store.keep(files)

    def check_upload(self, size: int) -> None:
        if self.limits and size > self.limits.upload_bytes:
            raise BadInput(f"In a classroom an upload is limited to {size_in_words(self.limits.upload_bytes)}.")


def _keep_newest(folder: Path, count: int) -> None:
    for old in sorted(folder.glob("[!.]*"), key=lambda path: path.stat().st_mtime_ns, reverse=True)[count:]:
        if old.is_dir():
            shutil.rmtree(old, ignore_errors=True)
        else:
            old.unlink(missing_ok=True)
