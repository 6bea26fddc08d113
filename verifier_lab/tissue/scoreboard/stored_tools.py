"""The real tools over a stored measurement, because drawing a slide is slow. All else is their own code."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import msgspec

from verifier_lab.agents.policy import Call, Exchange
from verifier_lab.agents.toolbox import Toolbox, connect, short_name
from verifier_lab.common.course import course_folder
from verifier_lab.common.loading import load
from verifier_lab.errors import BadInput, LabError
from verifier_lab.tissue.check_runner import with_the_five
from verifier_lab.tissue.checks import Check
from verifier_lab.tissue.extra_checks import CourseTools
from verifier_lab.tissue.measurement import Measurement
from verifier_lab.tissue.names import ANALYZE, CHECK, CLASSIFY, SERVER, TOOLS
from verifier_lab.tissue.results import Folder, Result, path_of
from verifier_lab.tissue.scoreboard.cases import StoredSlide
from verifier_lab.tissue.scoreboard.drawn import image_of
from verifier_lab.tissue.tools import TissueTools


class _FolderInMemory(Folder):
    def __init__(self) -> None:
        self.root = Path()
        self.results: dict[str, object] = {}

    def locate(self, path: str, argument: str) -> str:
        return path

    def save(self, result: Result) -> str:
        path = path_of(result)
        self.results[path] = result
        return path

    def load(self, path: str, expected: type[Result]) -> Result:
        result = self.results.get(path)
        if not isinstance(result, expected):
            raise BadInput(f"{path} does not exist.")
        return result


class StoredTools(TissueTools):
    """For scripts, which ask only what is stored: no server and no disk."""

    folder: _FolderInMemory

    def __init__(self, slide: StoredSlide, extra_checks: Sequence[Check] = ()) -> None:
        self.folder = _FolderInMemory()
        self.checks = with_the_five(extra_checks)
        self._slide = slide

    def measure_slide(self, slide: str, magnification: int, threshold: float) -> Measurement:
        stored = self._slide.measurement
        if (slide, magnification, threshold) != (self._slide.path, stored.magnification, stored.threshold):
            raise BadInput(f"No measurement of {slide} is stored for these settings.")
        return stored

    def read_slide(self, slide: str) -> bytes:
        return image_of(self._slide)

    def result_files(self) -> dict[str, bytes]:
        return {path: msgspec.json.encode(result) for path, result in self.folder.results.items()}

    def toolbox(self) -> Toolbox:
        tools: dict[str, Callable[..., dict[str, Any]]] = {
            ANALYZE: self.analyze_tissue,
            CLASSIFY: self.classify_tissue,
            CHECK: self.check_report,
        }

        def call(request: Call) -> Exchange:
            try:
                return Exchange(request, msgspec.json.encode(tools[request.name](**request.arguments)).decode())
            except LabError as error:
                return Exchange(request, str(error), is_error=True)

        return Toolbox(tuple(tools), call)


class _PoolTools(CourseTools):
    """For a model, which may ask anything. Only if it changes a setting is the slide drawn."""

    def __init__(self, slide: StoredSlide, root: Path) -> None:
        super().__init__(root, course_folder() / "checks")
        self._slide = slide

    def measure_slide(self, slide: str, magnification: int, threshold: float) -> Measurement:
        stored = self._slide.measurement
        if (slide, magnification, threshold) == (self._slide.path, stored.magnification, stored.threshold):
            return stored
        return super().measure_slide(slide, magnification, threshold)

    def read_slide(self, slide: str) -> bytes:
        return image_of(self._slide) if slide == self._slide.path else super().read_slide(slide)


def open_pool_tools(slide: StoredSlide, root: Path) -> AbstractContextManager[Toolbox]:
    tools = _PoolTools(slide, root)
    server = load("verifier_lab.serving").PlainServer(SERVER)
    for name in map(short_name, TOOLS):
        server.add_tool(getattr(tools, name), structured_output=False)
    return connect(server)
