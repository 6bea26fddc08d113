"""Reading every file that a page or a command will need, so that none fails in front of a class."""

import ast
import io
import json
import tomllib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from PIL import Image

from verifier_lab.agents.definition import parse_definition, read_definition
from verifier_lab.agents.messages import Call
from verifier_lab.agents.recording import replay
from verifier_lab.agents.run_folder import run_folder
from verifier_lab.agents.toolbox import start_servers
from verifier_lab.backfill.scenario import AGENT_FILES
from verifier_lab.common.course import PACKAGED_COURSE, STREAMLIT_CONFIG, course_file, course_folder, shipped_course
from verifier_lab.common.files import decode_text, read_bytes
from verifier_lab.common.loading import load_file
from verifier_lab.errors import LabError
from verifier_lab.homework.rubric import read_rubric
from verifier_lab.labs import Lab, course_lab, load_lab
from verifier_lab.labs.finding import find_labs, recorded_runs
from verifier_lab.labs.lab import Recorded
from verifier_lab.scoring.measured import measured_table
from verifier_lab.tissue.classifier import MODEL_FILE, Classifier
from verifier_lab.tissue.data_files import read_data
from verifier_lab.tissue.extra_checks import course_checks, example_checks
from verifier_lab.tissue.names import ANALYZE, SERVER, TOOLS
from verifier_lab.tissue.scenario import known_slide, question
from verifier_lab.tissue.scoreboard.cases import CASES_FILE, StoredSlide
from verifier_lab.tissue.scoreboard.checkers import WITH_RULE_FILE
from verifier_lab.tissue.slides import GROUND_TRUTH_FILE, KnownSlide, fingerprint
from verifier_lab.views.lesson import build_lesson

Step = Callable[[], object]  # it raises if something is wrong
MAX_BYTES = 20_000_000


def course_steps() -> Iterator[Step]:
    yield from (_slides_and_previews, _server_entry, _measured_runs, read_rubric, example_checks, course_checks)
    yield partial(read_data, MODEL_FILE, Classifier)
    yield partial(read_data, CASES_FILE, tuple[StoredSlide, ...])
    yield partial(_agent, WITH_RULE_FILE)
    yield from (partial(_parse, course_folder(), name, ast.parse) for name in ("app.py", "server.py"))
    yield partial(_parse, course_folder(), ".claude/settings.json", _as_json)
    yield partial(_parse, shipped_course(), STREAMLIT_CONFIG, lambda data: tomllib.loads(data.decode()))
    for name in sorted(
        {"agents/supervisor", "versions/v2", *(name for names in AGENT_FILES.values() for name in names)}
    ):
        yield partial(_agent, f"labs/backfill/{name}.md")
    yield partial(read_bytes, course_file("labs/backfill/lab.toml"), MAX_BYTES)
    yield from (partial(_replay, each) for each in recorded_runs().values())
    yield from (partial(_other_lab, folder) for folder in find_labs())
    yield build_lesson


def lab_steps(lab: Lab) -> Iterator[Step]:
    """None of these runs the lab's own code."""
    yield lab.cases
    yield from (partial(read_definition, path) for path in lab.versions.shipped_files.values())
    # A lab needs no recordings, unless its lesson shows them.
    yield lambda: run_all(partial(_replay, each) for each in lab.recordings().values() if each.path.exists())
    if (lab.folder / lab.manifest.lesson).exists():
        yield partial(build_lesson, lab)


def own_code_steps(lab: Lab) -> Iterator[Step]:
    yield from (partial(load_file, path) for path in lab.project.own_code().values())


def try_course_server() -> str:
    course_lab().project.tools()  # in this process first, where an error has a name
    slide = known_slide("normal")
    scenario = question(slide)
    with run_folder(scenario) as folder, start_servers(scenario.all_servers, folder) as toolbox:
        if absent := [tool for tool in TOOLS if tool not in toolbox.names]:
            raise LabError(f"server.py does not offer {', '.join(absent)}.")
        answer = toolbox.call(Call(ANALYZE, {"slide": slide.path}))
        if answer.is_error:
            raise LabError(answer.result)
        return f"server.py starts, offers {len(toolbox.names)} tools and measures a slide."


def run_all(steps: Iterable[Step]) -> None:
    """Raises one error that names every fault."""
    faults: list[str] = []
    for step in steps:
        try:
            step()
        except Exception as error:
            faults += in_words(error).split("\n")
    if faults:
        raise LabError("\n".join(dict.fromkeys(faults)))


def in_words(error: Exception) -> str:
    if isinstance(error, LabError):
        return str(error)
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename} cannot be read: {error.strerror}."
    return f"The check itself stopped ({type(error).__name__}: {' '.join(str(error).split())[:300]})."


def how_to_restore() -> str:
    if course_folder() == PACKAGED_COURSE:
        return "To get the shipped files back, install Verifier Lab again."
    if course_folder() == shipped_course():
        return "To get a shipped file back, run `git restore FILE`, or copy it from a fresh download."
    return "To get a shipped file back, remove yours and run `verifier-lab init .` in the course folder."


def _parse(folder: Path, name: str, parse: Callable[[bytes], object]) -> None:
    data = read_bytes(folder / name, MAX_BYTES, name)
    try:
        parse(data)
    except (ValueError, SyntaxError, OSError, LabError) as error:
        raise LabError(f"{name} is damaged: {str(error).removesuffix('.')}.") from None


def _agent(name: str) -> None:
    parse_definition(read_bytes(course_file(name), MAX_BYTES, name), name)


def _as_json(data: bytes) -> object:
    return json.loads(decode_text(data))


def _slides_and_previews() -> None:
    def same_pixels(slide: KnownSlide, data: bytes) -> None:
        if fingerprint(data) != slide.fingerprint:
            raise LabError(f"it is not the slide that {GROUND_TRUTH_FILE} describes")

    def steps() -> Iterator[Step]:
        for slide in read_data(GROUND_TRUTH_FILE, list[KnownSlide]):
            yield partial(_parse, course_folder(), slide.file, partial(same_pixels, slide))
            yield partial(_parse, course_folder(), slide.preview, lambda data: Image.open(io.BytesIO(data)).load())

    run_all(steps())


def _server_entry() -> None:
    def names_the_server(data: bytes) -> None:
        if SERVER not in json.dumps(_as_json(data)):
            raise LabError(f"it does not name {SERVER}, so plain `claude` has no tools")

    if course_folder() != PACKAGED_COURSE:  # nobody starts `claude` there
        _parse(course_folder(), ".mcp.json", names_the_server)


def _measured_runs() -> None:
    run_all(partial(row.recording, row.attempts[0]) for row in measured_table())


def _replay(recorded: Recorded) -> None:
    if fault := replay(recorded.path).fault:
        raise LabError(f"traces/{recorded.path.name} is damaged: {fault.cause}")


def _other_lab(folder: Path) -> None:
    try:
        run_all(lab_steps(load_lab(folder)))
    except LabError as error:
        raise LabError("\n".join(f"In labs/{folder.name}: {line}" for line in str(error).split("\n"))) from None
