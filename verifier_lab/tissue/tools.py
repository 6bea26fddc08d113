"""The three tools. A model reads their docstrings and the descriptions of their arguments, so both are prompts."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from verifier_lab.common.files import read_bytes, read_text
from verifier_lab.errors import BadInput
from verifier_lab.tissue.check_runner import results_as_json, run_checks, with_the_five
from verifier_lab.tissue.checks import Check, Evidence
from verifier_lab.tissue.classifier import Classifier, load_model
from verifier_lab.tissue.measurement import (
    DEFAULT_MAGNIFICATION,
    DEFAULT_THRESHOLD,
    MAGNIFICATIONS,
    Measurement,
    parse_magnification,
    parse_threshold,
)
from verifier_lab.tissue.results import FORMAT, ClassificationFile, Folder, MeasurementFile, path_of
from verifier_lab.tissue.slides import MAX_IMAGE_BYTES

if TYPE_CHECKING:
    from verifier_lab.tissue.images import Pixels

MAX_REPORT_BYTES = 200_000


class Described:
    """What a model is told of an argument. The MCP SDK asks for it through pydantic, which need not be loaded here."""

    def __init__(self, description: str, **schema: object) -> None:
        self._schema = {"description": description, "type": "string", **schema}

    def __get_pydantic_json_schema__(self, *_: object) -> dict[str, object]:
        return dict(self._schema)


SlidePath = Annotated[str, Described("Path of a PGM, PNG, JPEG or TIFF image, relative to the project folder.")]
# These two are advertised as numbers but arrive unchecked, so that "20x" can be read and 45 can get a helpful answer.
Magnification = Annotated[
    Any, Described("The objective that the image was taken with.", type="integer", enum=list(MAGNIFICATIONS))
]
Threshold = Annotated[
    Any,
    Described(
        "Tissue darker than this counts as damaged. A fraction from 0 (black) to 1 (white), not a percent.",
        type="number",
        minimum=0,
        maximum=1,
    ),
]
MeasurementPath = Annotated[str, Described("The measurement_file path that analyze_tissue returned.")]
# These three may be left out. They are advertised as plain text, or a small model would choose null.
ReportText = Annotated[
    str | None,
    Described("Only if you have no report_file: the whole report, word for word. Do not shorten or correct it."),
]
ReportPath = Annotated[str | None, Described("The report_file path, if you were given one.")]
ClassificationPath = Annotated[
    str | None, Described("The classification_file path that classify_tissue returned. Leave it out if there is none.")
]


class TissueTools:
    def __init__(self, root: Path, extra_checks: Sequence[Check] = ()) -> None:
        self.folder = Folder(root)
        self.checks = with_the_five(extra_checks)

    def analyze_tissue(
        self,
        slide: SlidePath,
        magnification: Magnification = DEFAULT_MAGNIFICATION,
        damage_threshold_fraction: Threshold = DEFAULT_THRESHOLD,
    ) -> dict[str, Any]:
        """Measure how much of the tissue on a kidney slide looks damaged, and save the measurement.

        Returns damage_fraction (0 to 1), usable (false when the image cannot be measured), low_confidence (true when
        the slide or the settings are unlike those the classifier was fitted on), notes that say why, and
        measurement_file, the path to pass to classify_tissue.
        """
        settings = parse_magnification(magnification), parse_threshold(damage_threshold_fraction)
        slide = self.folder.locate(slide, "slide")
        measurement = self.measure_slide(slide, *settings)
        notes = self.classifier().doubts(measurement)
        saved = MeasurementFile(slide, measurement, low_confidence=bool(notes), notes=tuple(notes), format=FORMAT)
        return {
            "damage_fraction": measurement.damage_fraction,
            "usable": measurement.usable,
            "low_confidence": saved.low_confidence,
            "notes": notes,
            "measurement_file": self.folder.save(saved),
        }

    def classify_tissue(self, measurement_file: MeasurementPath) -> dict[str, Any]:
        """Classify a saved measurement as normal, mild_injury or severe_injury, and save the result.

        Returns label, its probability (0 to 1) and classification_file. Call analyze_tissue first. A measurement
        that is not usable is refused. This is a teaching model for synthetic slides, not a diagnosis.
        """
        measured = self.folder.load(measurement_file, MeasurementFile)
        if not measured.measurement.usable:
            raise BadInput(f"{path_of(measured)} is not usable, so report that the slide cannot be classified.")
        label, probability = self.classifier().classify(measured.measurement.damage_fraction)
        saved = ClassificationFile(path_of(measured), label, probability, format=FORMAT)
        return {"label": label, "probability": probability, "classification_file": self.folder.save(saved)}

    def check_report(
        self,
        *,
        report: ReportText = None,
        measurement_file: MeasurementPath,
        classification_file: ClassificationPath = None,
        report_file: ReportPath = None,
    ) -> dict[str, Any]:
        """Compare what a report claims with the measurement and classification files it is based on.

        The checks are fixed rules in code, and nothing is measured again. Returns passed (true only when every check
        passes), failed (the names of those that do not) and checks, with a reason for each.
        """
        if report_file:  # it wins over `report`, because no agent has retyped it
            path = self.folder.locate(report_file, "report_file")
            report = read_text(self.folder.root / path, MAX_REPORT_BYTES, path)
        if report is None:
            raise BadInput("check_report needs the argument report, or report_file.")
        results = run_checks(report, self.evidence(measurement_file, classification_file), self.checks)
        return results_as_json(results)

    def evidence(self, measurement_file: str, classification_file: str | None) -> Evidence:
        measured = self.folder.load(measurement_file, MeasurementFile)
        classified = self.folder.load(classification_file, ClassificationFile) if classification_file else None
        if classified and classified.measurement_file != path_of(measured):
            raise BadInput(
                f"{path_of(classified)} came from {classified.measurement_file}, not from {path_of(measured)}: "
                "pass the two files of one analysis."
            )
        return Evidence(
            usable=measured.measurement.usable,
            low_confidence=measured.low_confidence,
            label=classified.label if classified else None,
            probability=classified.probability if classified else None,
            statistics=measured.measurement.statistics,
            notes=measured.notes,
            read_pixels=lambda: self.read_pixels(measured.slide),
        )

    def classifier(self) -> Classifier:
        return load_model()

    def read_slide(self, slide: str) -> bytes:
        return read_bytes(self.folder.root / self.folder.locate(slide, "slide"), MAX_IMAGE_BYTES, slide)

    # Only these two need Pillow. The scoreboard stores its measurements, so it mostly does without.

    def measure_slide(self, slide: str, magnification: int, threshold: float) -> Measurement:
        from verifier_lab.tissue.measuring import measure_file

        return measure_file(self.read_slide(slide), slide, magnification, threshold)

    def read_pixels(self, slide: str) -> "Pixels":
        from verifier_lab.tissue.images import read_image, to_grey

        return to_grey(read_image(self.read_slide(slide), slide))
