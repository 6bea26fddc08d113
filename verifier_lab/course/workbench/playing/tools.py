"""Choosing a verifier's tools. The scripted verifier uses every tool on its list."""

from dataclasses import replace

from msgspec import structs

from verifier_lab.course.workbench.levels import ToolsStep
from verifier_lab.course.workbench.playing.pack import Pack
from verifier_lab.course.workbench.playing.result import SOLVED, Result
from verifier_lab.course.workbench.playing.scoring import board_of, job_for, v2_with
from verifier_lab.tissue.names import TOOLS, VERIFIER
from verifier_lab.trace.model import short_name


def try_tools(pack: Pack, step: ToolsStep, chosen: str) -> Result:
    """`chosen` has the tools' short names, with spaces between them."""
    tools = tuple(tool for tool in TOOLS if short_name(tool) in chosen.split())
    v2 = v2_with(())
    verifier = replace(v2, definition=structs.replace(v2.definition, tools=tools))
    case = pack.known(step.slide)
    [attempt] = job_for(verifier, [case]).run()
    board = board_of(verifier, case)
    calls = [item for lane in board.lanes if lane.name == VERIFIER for item in lane.items if item.kind == "call"]
    repeated = [call.name for call in calls if call.same_as is not None]
    if not calls:
        finding, message = "unchecked", "The verifier has no tool, so it only reads the report, and confirms it."
    elif attempt.judgement.ending == "wrong_recorded":
        finding, message = "missed", "The verifier confirms the report, and a wrong finding is recorded."
    elif repeated:
        finding, message = "repeats", f"It is caught. But `{repeated[0]}` only repeats what the analyst did."
    else:
        finding, message = SOLVED, "It is caught, and no call repeats one of the analyst's."
    return Result(finding, message, board=board)
