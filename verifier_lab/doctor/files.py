"""Loading what the pages load, with the functions that they use, so that nothing fails in front of a class."""

import ast
import json
import tomllib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from PIL import Image

from verifier_lab.agents.definition import read_definition
from verifier_lab.agents.messages import Call
from verifier_lab.agents.run_folder import run_folder
from verifier_lab.agents.server_process import start_server
from verifier_lab.backfill.options import PLACEMENTS
from verifier_lab.backfill.scenario import backfill
from verifier_lab.common.course import PACKAGED_COURSE, STREAMLIT_CONFIG, course_file, course_folder, missing_parts
from verifier_lab.common.files import read_text
from verifier_lab.course.homework.rubric import read_rubric
from verifier_lab.course.workbench.levels import RunStep, read_levels
from verifier_lab.course.workbench.page import recorded_board
from verifier_lab.errors import LabError
from verifier_lab.labs import Lab
from verifier_lab.labs.finding import course_lab, lesson_lab
from verifier_lab.labs.replaying import recorded_runs, replay
from verifier_lab.project.lab import FolderLab
from verifier_lab.tissue.classifier import Classifier
from verifier_lab.tissue.data_files import CASES_FILE, GROUND_TRUTH_FILE, MAX_BYTES, MODEL_FILE, read_data
from verifier_lab.tissue.extra_checks import check_files, example_checks, load_checks
from verifier_lab.tissue.names import ANALYZE, TOOLS
from verifier_lab.tissue.scenario import known_slide, load_slide, question, tissue_server
from verifier_lab.tissue.scoreboard.cases import StoredSlide
from verifier_lab.tissue.scoreboard.measured import measured_table
from verifier_lab.tissue.scoreboard.sheet import WITH_RULE_FILE
from verifier_lab.tissue.slides import KnownSlide

Step = Callable[[], object]  # it raises if something is wrong


def course_steps() -> Iterator[Step]:
    yield _main_parts
    yield from (read_rubric, _levels, example_checks, partial(read_definition, course_file(WITH_RULE_FILE)))
    yield from (partial(read_data, MODEL_FILE, Classifier), partial(read_data, CASES_FILE, list[StoredSlide]))
    yield lambda: run_all(partial(_slide, slide) for slide in read_data(GROUND_TRUTH_FILE, list[KnownSlide]))
    yield lambda: run_all(partial(row.recording, row.attempts[0]) for row in measured_table())
    yield from (partial(_replay, each.path) for each in recorded_runs().values())
    yield from (partial(backfill, placement, "empty_result") for placement in PLACEMENTS)
    yield lambda: lesson_lab("backfill").versions.load("v2")
    # Streamlit and plain `claude` read these themselves.
    yield from (partial(_parse, course_folder() / name, ast.parse) for name in ("app.py", "server.py"))
    yield partial(_parse, course_file(STREAMLIT_CONFIG), tomllib.loads)
    if course_folder() != PACKAGED_COURSE:  # nobody starts `claude` there
        for name in (".mcp.json", ".claude/settings.json"):
            yield partial(_parse, course_folder() / name, json.loads)


def _levels() -> None:
    run_all(partial(recorded_board, step) for step in read_levels().steps if isinstance(step, RunStep))


def lab_steps(lab: Lab) -> Iterator[Step]:
    """None of these runs the lab's own code."""
    yield lab.cases
    yield from (partial(read_definition, path) for path in lab.versions.shipped_files.values())
    if isinstance(lab, FolderLab):
        yield from (partial(_parse, path, ast.parse) for path in lab.project.own_code().values())
    # A lab needs no recordings, unless its lesson shows them.
    yield lambda: run_all(partial(_replay, each.path) for each in lab.recordings().values() if each.path.exists())


def try_checks() -> str:
    """Those in `checks/`, and the installed verifier's own. Each file runs confined, as it does in a run."""
    files = [path for path in (*check_files(), course_lab().versions.load().checks) if path]
    run_all(partial(load_checks, path) for path in files)
    return f"Your own checks load: {', '.join(path.name for path in files)}." if files else "Only the five are in use."


def try_course_server() -> str:
    course_lab().tools()  # in this process first, where an error has a name
    slide = known_slide("normal")
    server, mend = tissue_server(), "Try `python server.py` in the course folder."
    with (
        run_folder(question(slide)) as folder,
        start_server(server.name, server.entry(folder), folder, mend) as toolbox,
    ):
        if absent := [tool for tool in TOOLS if tool not in toolbox.names]:
            raise LabError(f"server.py does not offer {', '.join(absent)}.")
        answer = toolbox.call(Call(ANALYZE, {"slide": slide.path}))
        if answer.is_error:
            raise LabError(answer.result)
        return f"server.py starts, offers {len(toolbox.names)} tools and measures a slide."


def run_all(steps: Iterable[Step], place: str = "") -> None:
    """Raises one error that names every fault."""
    faults: list[str] = []
    for step in steps:
        try:
            step()
        except Exception as error:
            faults += in_words(error).split("\n")
    if faults:
        raise LabError("\n".join(place + fault for fault in dict.fromkeys(faults)))


def in_words(error: Exception) -> str:
    if isinstance(error, LabError):
        return str(error)
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename} cannot be read: {error.strerror}."
    return f"The check itself stopped ({type(error).__name__}: {' '.join(str(error).split())[:300]})."


def _main_parts() -> None:
    if missing := missing_parts():
        raise LabError("\n".join(f"{course_folder() / name} does not exist." for name in missing))


def _parse(path: Path, parse: Callable[[str], object]) -> None:
    text = read_text(path, MAX_BYTES)
    try:
        parse(text)
    except (ValueError, SyntaxError) as error:
        raise LabError(f"{path} is damaged: {error}.") from None


def _slide(slide: KnownSlide) -> None:
    if load_slide(course_folder() / slide.file).truth is None:
        raise LabError(f"{slide.file} is not the slide that {GROUND_TRUTH_FILE} describes.")
    try:
        with Image.open(course_folder() / slide.preview) as preview:
            preview.load()
    except OSError:
        raise LabError(f"{slide.preview} is missing or damaged.") from None


def _replay(path: Path) -> None:
    if fault := replay(path).fault:
        raise LabError(f"{path} is damaged: {fault.cause}")
