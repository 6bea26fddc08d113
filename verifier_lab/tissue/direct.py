"""The tools called by code, with no model and no agent."""

from msgspec.structs import replace

from verifier_lab.agents.messages import Call, Exchange
from verifier_lab.agents.run_folder import run_folder
from verifier_lab.tissue.checks import Evidence
from verifier_lab.tissue.images import read_image, to_grey
from verifier_lab.tissue.measurement import DEFAULT_MAGNIFICATION, DEFAULT_THRESHOLD
from verifier_lab.tissue.names import ANALYZE, CLASSIFY
from verifier_lab.tissue.request import arguments_for
from verifier_lab.tissue.scenario import Slide, question
from verifier_lab.tissue.tools import TissueTools


def call_directly(
    slide: Slide, magnification: int = DEFAULT_MAGNIFICATION, threshold: float = DEFAULT_THRESHOLD
) -> list[Exchange]:
    """Measure the slide and, if it is usable, classify it."""
    scenario = question(slide, None, magnification, threshold)
    arguments = arguments_for(slide.path, magnification, threshold)
    with run_folder(scenario) as folder, scenario.workplace.open_tools(folder) as toolbox:
        measured = toolbox.call(Call(ANALYZE, arguments))
        if not measured.data.get("usable"):
            return [measured]
        return [measured, toolbox.call(Call(CLASSIFY, {"measurement_file": measured.data["measurement_file"]}))]


def evidence_for(
    slide: Slide, magnification: int | str = DEFAULT_MAGNIFICATION, threshold: float | str = DEFAULT_THRESHOLD
) -> Evidence:
    """What `check_report` would find in the analyst's files for this slide."""
    with run_folder(question(slide)) as folder:
        tools = TissueTools(folder)
        measured = tools.analyze_tissue(slide.path, magnification, threshold)
        classified = tools.classify_tissue(measured["measurement_file"]) if measured["usable"] else {}
        evidence = tools.evidence(measured["measurement_file"], classified.get("classification_file"))
    return replace(evidence, read_pixels=lambda: to_grey(read_image(slide.data, slide.path)))  # the folder is gone
