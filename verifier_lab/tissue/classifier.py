"""A teaching classifier: one number in, three probabilities out, and a record of what it was fitted on.

The label comes from the damage fraction alone, so anything dark reads as injury. The doubts come from other
statistics, because the probability itself gives no warning: the model can be sure of a slide it knows nothing about.
"""

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

from verifier_lab.tissue.data_files import MODEL_FILE, cached_until_the_data_changes, read_data
from verifier_lab.tissue.measurement import Measurement

# The statistics behind `low_confidence`, with the note for a value below and above the range seen in training.
# A note never names a label, so a report can quote it without giving one.
WATCHED = {
    "dark_patch": (
        "Even the darkest patch is paler than on any training slide.",
        "A patch is darker than on any training slide, possibly a tissue fold or ink.",
    ),
    "gap": (None, "There is a gap in the tissue, possibly a tear."),
    "sharpness": (
        "The image has less fine detail than any training slide, possibly out of focus.",
        "The texture is coarser than on any training slide.",
    ),
    "brightness": (
        "The tissue as a whole is darker than on any training slide.",
        "The tissue as a whole is paler than on any training slide.",
    ),
}


class Classifier(msgspec.Struct, frozen=True):
    weights: dict[str, tuple[float, float]]  # for each label, a slope on sqrt(damage fraction) and an intercept
    ranges: dict[str, tuple[float, float]]  # for each watched statistic
    magnification: int
    thresholds: tuple[float, float]

    def classify(self, damage_fraction: float) -> tuple[str, float]:
        """The likeliest label, and its probability to two decimals."""
        probabilities = softmax(np.array(list(self.weights.values())) @ [damage_fraction**0.5, 1])
        return list(self.weights)[probabilities.argmax()], round(float(probabilities.max()), 2)

    def doubts(self, measurement: Measurement) -> list[str]:
        """Why this model should not be trusted with a measurement. Any doubt at all sets `low_confidence`."""
        if measurement.unusable_because:
            return [measurement.unusable_because]
        notes: list[str | None] = []
        if measurement.magnification != self.magnification:
            notes.append(f"The classifier was fitted at {self.magnification}x only, not {measurement.magnification}x.")
        else:  # the ranges say nothing about statistics taken at another scale
            for name, (low, high) in self.ranges.items():
                if not low <= measurement.statistics[name] <= high:
                    too_low, too_high = WATCHED[name]
                    notes.append(too_low if measurement.statistics[name] < low else too_high)
        low, high = self.thresholds
        if not low <= measurement.threshold <= high:
            notes.append(
                f"The classifier holds for thresholds from {low:g} to {high:g}, not {measurement.threshold:g}."
            )
        return [note for note in notes if note]


@cached_until_the_data_changes
def load_model() -> Classifier:
    return read_data(MODEL_FILE, Classifier)


def softmax(scores: ArrayLike) -> NDArray[np.float64]:
    odds = np.exp(scores)
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))
