"""Fitting the classifier to slides whose truth is known."""

from collections.abc import Sequence

import numpy as np

from verifier_lab.tissue.classifier import WATCHED, Classifier, softmax
from verifier_lab.tissue.measurement import Measurement

_MARGIN = 0.1  # of each range's width, so that a clean slide just beyond the extremes is not flagged
_PENALTY = 0.012  # on large slopes; without it, classes that hardly overlap would get probabilities of 0 and 1


def fit(measurements: Sequence[Measurement], truths: Sequence[str]) -> Classifier:
    """Softmax regression by gradient descent. The model claims only the settings that it was fitted at."""
    labels = list(dict.fromkeys(truths))
    feature = np.sqrt([measurement.damage_fraction for measurement in measurements])
    inputs = np.column_stack([(feature - feature.mean()) / feature.std(), np.ones(len(feature))])
    targets = np.array([[truth == label for label in labels] for truth in truths])
    weights = np.zeros((2, len(labels)))
    for _ in range(4000):
        weights -= inputs.T @ (softmax(inputs @ weights) - targets) / len(inputs) + _PENALTY * weights * [[1], [0]]
    slopes = weights[0] / feature.std()
    intercepts = weights[1] - slopes * feature.mean()
    return Classifier(
        weights={label: _rounded(slopes[i], intercepts[i]) for i, label in enumerate(labels)},
        ranges={name: _range([each.statistics[name] for each in measurements]) for name in WATCHED},
        magnification=measurements[0].magnification,
        thresholds=(measurements[0].threshold, measurements[0].threshold),
    )


def _range(values: list[float]) -> tuple[float, float]:
    margin = _MARGIN * (max(values) - min(values))
    return _rounded(max(0, min(values) - margin), max(values) + margin)


def _rounded(first: float, second: float) -> tuple[float, float]:
    return round(float(first), 4), round(float(second), 4)
