"""The page's questions to Python. Each names all that it needs, so a new worker can answer as the last one would."""

import re

import msgspec
from msgspec import Struct

from verifier_lab.course.workbench.levels import ChecksStep, GateStep, MeasureStep, ReportStep, ToolsStep
from verifier_lab.course.workbench.playing import checks
from verifier_lab.course.workbench.playing.gate import guarded_run, try_own_gate
from verifier_lab.course.workbench.playing.hand_in import hand_in
from verifier_lab.course.workbench.playing.measure import try_measuring
from verifier_lab.course.workbench.playing.pack import PACK_FILE, Pack
from verifier_lab.course.workbench.playing.reports import try_report
from verifier_lab.course.workbench.playing.result import SOLVED, Result
from verifier_lab.course.workbench.playing.scoring import Progress
from verifier_lab.course.workbench.playing.tools import try_tools
from verifier_lab.errors import LabError


class Try(Struct, tag="try"):
    step: str
    text: str


class Open(Struct, tag="open"):
    """The lanes of a slide's case, or of a fault of the backfill."""

    text: str
    case: str
    is_gate: bool


class Together(Struct, tag="together"):
    """The score of a hand-in's whole file of checks."""

    text: str


class Zip(Struct, tag="zip"):
    work: dict[str, str]


class Zipped(Struct):
    files: dict[str, str]
    remarks: list[str]
    zip: bytes


Request = Try | Open | Together | Zip


class Bench:
    def __init__(self, pack: Pack, progress: Progress) -> None:
        self.pack = pack
        self.checks = checks.Checks(pack, progress)
        self.steps = {step.id: step for step in pack.levels.steps}

    def answer(self, request: str) -> str:
        """From JSON to JSON."""
        try:
            reply = self._reply(msgspec.json.decode(request, type=Request))
        except LabError as error:
            line = re.match(r"\w+\.py, line (\d+):", str(error))
            reply = Result("error", str(error), line=int(line[1]) if line else None)
        return msgspec.json.encode(reply).decode()

    def _reply(self, request: Request) -> Struct:
        match request:
            case Try(step, text):
                return self._try(step, text)
            case Open(text, case, is_gate):
                return Result(SOLVED, "", board=guarded_run(text, case) if is_gate else self.checks.board(text, case))
            case Together(text):
                return self.checks.try_together(text)
            case Zip(work):
                made = hand_in(self.pack.levels, work)
                return Zipped(made.files, made.remarks, made.as_zip())

    def _try(self, step_id: str, text: str) -> Result:
        match self.steps[step_id]:
            case ReportStep() as step:
                return try_report(self.pack, step, text)
            case ToolsStep() as step:
                return try_tools(self.pack, step, text)
            case ChecksStep() as step:
                return self.checks.try_step(step, text)
            case MeasureStep() as step:
                return try_measuring(self.pack, step, text)
            case GateStep() as step:
                return try_own_gate(step, text)
        raise AssertionError("The page itself answers a step that reads a run.")


def open_bench(progress: Progress) -> Bench:
    """web/worker.js calls this."""
    return Bench(msgspec.msgpack.decode(PACK_FILE.read_bytes(), type=Pack), progress)
