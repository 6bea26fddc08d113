"""The real tools over a stored measurement, because drawing a slide is slow. All else is their own code."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import msgspec

from verifier_lab.agents.messages import Call, Exchange
from verifier_lab.agents.toolbox import Toolbox
from verifier_lab.errors import BadInput, LabError
from verifier_lab.tissue.check_runner import with_the_five
from verifier_lab.tissue.checks import Check
from verifier_lab.tissue.classifier import Classifier
from verifier_lab.tissue.measurement import Measurement
from verifier_lab.tissue.names import ANALYZE, CHECK, CLASSIFY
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

    def __init__(self, slide: StoredSlide, classifier: Classifier, extra_checks: Sequence[Check] = ()) -> None:
        self.folder = _FolderInMemory()
        self.checks = with_the_five(extra_checks)
        self._slide, self._classifier = slide, classifier

    def classifier(self) -> Classifier:
        return self._classifier

    def measure_slide(self, slide: str, magnification: int, threshold: float) -> Measurement:
        stored = self._slide.measurement
        if (slide, magnification, threshold) != (self._slide.path, stored.magnification, stored.threshold):
            raise BadInput(f"No measurement of {slide} is stored for these settings.")
        return stored

    def read_slide(self, slide: str) -> bytes:
        return image_of(self._slide)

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
