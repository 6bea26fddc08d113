"""The backfill's gate: the student's is tried as the grader tries it, and then it guards a whole run."""

import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import ModuleType

import msgspec
from msgspec import structs

from verifier_lab.agents.loop import AgentLoop
from verifier_lab.agents.messages import Scripted
from verifier_lab.agents.player import Scripts
from verifier_lab.agents.recording import Closing, Recording
from verifier_lab.agents.toolbox import of_functions
from verifier_lab.backfill import hook, options
from verifier_lab.backfill.card import card_of
from verifier_lab.backfill.scenario import backfill, observe
from verifier_lab.backfill.tools import WarehouseTools
from verifier_lab.backfill.trial import FUNCTION, TRIES, ask_gate, try_gate
from verifier_lab.board.drawing import draw
from verifier_lab.board.model import Board
from verifier_lab.course.workbench.levels import GateStep
from verifier_lab.course.workbench.playing.code import loaded
from verifier_lab.course.workbench.playing.result import SOLVED, Result, Tile
from verifier_lab.trace import read_trace

FILE = "gate.py"
PRACTICE_SEED = 0  # as in `homework`


def try_own_gate(step: GateStep, source: str) -> Result:
    with loaded(FILE, source) as module:
        trials = try_gate(partial(ask_gate, module, None), PRACTICE_SEED)
    tiles = [
        Tile(
            each.fault,
            options.FAULTS[each.fault],
            f"In one try, {each.errors()}." if each.errors() else "It named the right days.",
            each.is_right,
        )
        for each in trials
    ]
    wrong = [each for each in trials if not each.is_right]
    if not wrong:
        finding, message = SOLVED, "It names exactly the days that are not done, under every fault."
    elif any(set(each.named) - set(each.not_done) for each in wrong):
        finding, message = "extra", "It names days that are done, so the worker would redo them for nothing."
    else:
        finding, message = (
            "missed",
            f"It misses days that are not done, under {len(wrong)} of the {len(trials)} faults.",
        )
    remark = f"Each fault was tried {TRIES} times, each time on other days. The lanes show one more try."
    board = guarded_run(source, step.fault)
    return Result(finding, message, remarks=[remark], tiles={"The faults": tiles}, board=board)


def guarded_run(source: str, fault: str) -> Board:
    """The lesson's run with a gate, in which the student's takes the place of ours."""
    scenario = backfill("gate", fault)
    assert scenario.stop_hook
    with loaded(FILE, source) as module, tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        gate = partial(_as_a_gate, module)
        decide = partial(hook.decide, gate=gate, why="Not done, says your gate")
        scenario = replace(scenario, stop_hook=replace(scenario.stop_hook, decide=decide))
        scenario.workplace.lay_out(folder)
        tools = WarehouseTools(folder, gate)
        toolbox = of_functions(
            {
                options.QUEUE: tools.take_from_queue,
                options.REPROCESS: tools.reprocess,
                options.GATE_STATUS: tools.gate_status,
            }
        )
        lines = AgentLoop(Scripted(scenario.policies), scenario, toolbox, folder).run()
        trace = read_trace(msgspec.json.Encoder().encode_lines(lines))
        recording = Recording(trace, Scripts().opening(scenario), Closing(None, observe(folder, trace, gate=gate)))
    card = card_of(recording)
    steps = tuple(structs.replace(step, lane="your gate", name=FUNCTION) for step in card.code_steps)
    return draw(recording, structs.replace(card, code_steps=steps))


def _as_a_gate(module: ModuleType, run_id: str, expected: list[str], warehouse: Path) -> tuple[bool, list[str]]:
    named = list(dict.fromkeys(ask_gate(module, None, warehouse.read_bytes(), run_id)))
    return not named, named
