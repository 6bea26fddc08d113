"""The real tools over a stored measurement, because drawing a slide is slow. All else is their own code."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from verifier_lab.agents.toolbox import Toolbox, of_functions
from verifier_lab.errors import BadInput
from verifier_lab.tissue.check_runner import with_the_five
from verifier_lab.tissue.checks import Check
from verifier_lab.tissue.classifier import Classifier
from verifier_lab.tissue.measurement import Measurement
from verifier_lab.tissue.names import ANALYZE, CHECK, CLASSIFY
from verifier_lab.tissue.results import Folder, Result, path_of
from verifier_lab.tissue.scoreboard.cases import StoredSlide
from verifier_lab.tissue.tools import TissueTools

if TYPE_CHECKING:
    from verifier_lab.tissue.images import Pixels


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

    def read_pixels(self, slide: str) -> "Pixels":
        return self._slide.pixels()

    def toolbox(self) -> Toolbox:
        return of_functions({ANALYZE: self.analyze_tissue, CLASSIFY: self.classify_tissue, CHECK: self.check_report})
