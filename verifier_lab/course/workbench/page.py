"""The workbench as one HTML file. What the first level needs comes first, so it can be read while the rest loads."""

import base64
import gzip
import io
import zipfile
from collections.abc import Mapping
from pathlib import Path

import msgspec
from msgspec.structs import asdict

from verifier_lab import editor
from verifier_lab.board import assets
from verifier_lab.board.drawing import data_uri, draw
from verifier_lab.board.export import PAGE_STYLE
from verifier_lab.board.model import Board
from verifier_lab.common.course import PACKAGE, PACKAGED_COURSE, course_file
from verifier_lab.common.files import read_bytes
from verifier_lab.course.workbench import runtime
from verifier_lab.course.workbench.levels import LEVELS_FILE, Levels, RunStep, read_levels
from verifier_lab.course.workbench.playing.pack import PACK_FILE, Pack
from verifier_lab.course.workbench.playing.scoring import KIND_TITLES
from verifier_lab.course.workbench.slides import Drawn, read_slides
from verifier_lab.errors import BadInput
from verifier_lab.labs.replaying import replay, summarize
from verifier_lab.tissue.data_files import CASES_FILE, GROUND_TRUTH_FILE, MODEL_FILE
from verifier_lab.tissue.scoreboard.cases import Recipe, StoredSlide
from verifier_lab.tissue.slides import known_slides
from verifier_lab.views.course_runs import is_course_run
from verifier_lab.views.outline import outline

WEB = Path(__file__).with_name("web")
SCRIPTS = ("work", "python", "plot", "results", "steps", "hand_in", "shell")
# Whole folders, so that a new import cannot break the page. The browser compiles only what it imports.
CODE = (
    *("*.py", "common/*.py", "trace/*.py", "audit/*.py", "privacy/*.py", "agents/*.py", "labs/*.py", "scoring/*.py"),
    *(
        "confining/**/*.py",
        "board/*.py",
        "tissue/*.py",
        "tissue/scoreboard/*.py",
        "backfill/*.py",
        "course/__init__.py",
    ),
    *("course/workbench/__init__.py", "course/workbench/levels.py", "course/workbench/playing/*.py"),
)
# By name, so that nothing else of the instructor's folder can reach a student.
COURSE_FILES = (
    *("lab.toml", ".claude/agents/tissue-analyst.md", MODEL_FILE, CASES_FILE, GROUND_TRUTH_FILE),
    *("docs/verifier_versions/v1_reruns_the_work.md", "docs/verifier_versions/v2_checks_the_file.md"),
    *("labs/backfill/lab.toml", "labs/backfill/agents/worker.md", "labs/backfill/agents/supervisor.md"),
)
MAX_COURSE_FILE_BYTES = 10_000_000
# No address is allowed, so neither the page nor a student's Python can make a request.
POLICY = (
    "default-src 'none'; img-src data:; style-src 'unsafe-inline'; worker-src data:; "
    "script-src 'unsafe-inline' 'unsafe-eval' 'wasm-unsafe-eval' data:"
)
HEAD = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="generator" content="Verifier Lab">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<link rel="icon" href="data:,">
<title>Workbench · Verifier Lab</title>
<style>{styles}</style>
</head>
<body>
<div class="lab" id="page"><noscript>The workbench needs JavaScript.</noscript></div>
<!-- This file holds Pyodide {pyodide} (Mozilla Public License 2.0; its source is at https://pyodide.org), CPython (PSF
License), and CodeMirror, NumPy, msgspec, PyYAML and charset-normalizer, each with its own licence. -->
"""


def sources() -> list[Path]:
    """The course's files that the page is made from."""
    return [course_file(name) for name in (LEVELS_FILE, *COURSE_FILES)]


def build_page() -> bytes:
    """Call `prepare` first."""
    levels = read_levels()
    slides = read_slides()
    pictures = {recipe.id: data_uri(drawn.picture) for recipe, drawn in slides}
    known = {each.kind: f"{each.kind}-{each.seed}" for each in known_slides()}
    scored = [recipe for recipe, _ in slides if recipe.id not in known.values()]
    of_kind = {kind: [recipe.id for recipe in scored if recipe.kind == kind] for kind in KIND_TITLES}
    shown_first = {
        "levels": levels.levels,
        "runs": {step.id: recorded_board(step) for step in levels.steps if isinstance(step, RunStep)},
        "slides": {kind: pictures[name] for kind, name in known.items()},
        "kinds": {kind: {"title": title, "slides": of_kind[kind]} for kind, title in KIND_TITLES.items()},
    }
    styles = assets.styles() + PAGE_STYLE + _web("workbench.css")
    script = "\n".join([assets.script(), *(_web(f"{name}.js") for name in SCRIPTS)])
    files = {"worker.js": _web("worker.js").encode(), **runtime.pyodide_files()}
    files["site-packages.zip"] = _zipped(runtime.library_files() | own_files(pack_of(levels, slides)))
    parts = [
        HEAD.format(policy=POLICY, styles=styles, pyodide=runtime.PYODIDE.version).encode(),
        _as_data("levels", shown_first),
        f"<script>{script}</script>\n".encode(),
        _as_file("editor.js", editor.script().encode()),
        *(_as_file(name, content) for name, content in files.items()),
        _as_data("pictures", pictures),
        b"</body>\n</html>\n",
    ]
    return b"".join(parts)


def own_files(pack: Pack) -> dict[str, bytes]:
    """The package as it would be installed, with the course inside it."""
    files = {path: path.read_bytes() for pattern in CODE for path in PACKAGE.glob(pattern)}
    files |= {
        PACKAGED_COURSE / name: read_bytes(course_file(name), MAX_COURSE_FILE_BYTES, name) for name in COURSE_FILES
    }
    files[PACK_FILE] = msgspec.msgpack.encode(pack)
    return {path.relative_to(PACKAGE.parent).as_posix(): content for path, content in files.items()}


def pack_of(levels: Levels, slides: list[tuple[Recipe, Drawn]]) -> Pack:
    measured = [
        StoredSlide(**asdict(recipe), measurement=drawn.measurement) for recipe, drawn in slides if drawn.measurement
    ]
    return Pack(levels, measured, {recipe.id: drawn.pixels for recipe, drawn in slides if drawn.pixels})


def recorded_board(step: RunStep) -> Board:
    """As in any export, a run of the instructor's own is only an outline."""
    try:
        recording = replay(course_file(step.trace))
    except BadInput as error:
        raise BadInput(f"{LEVELS_FILE}, step {step.id}: {error}") from None
    summary = summarize(recording)
    return draw(recording, summary) if is_course_run(recording) else outline(recording, summary)


def _web(name: str) -> str:
    return (WEB / name).read_text(encoding="utf-8")


def _zipped(files: Mapping[str, bytes]) -> bytes:
    """Stored, because the whole is compressed afterwards. With no dates, the same files give the same page."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in sorted(files.items()):
            archive.writestr(zipfile.ZipInfo(name), content)
    return buffer.getvalue()


def _as_data(name: str, value: object) -> bytes:
    text = msgspec.json.encode(value).replace(b"<", b"\\u003c")  # so that no text can end the element
    return b'<script type="application/json" id="%s">%s</script>\n' % (name.encode(), text)


def _as_file(name: str, content: bytes) -> bytes:
    text = base64.b64encode(gzip.compress(content, compresslevel=6, mtime=0))
    return b'<script type="application/gzip" id="%s">%s</script>\n' % (name.encode(), text)
