"""The model card. Every figure in it is counted here, on slides that the classifier was not fitted on."""

from collections.abc import Sequence
from typing import NamedTuple

from verifier_lab.tissue.classifier import Classifier
from verifier_lab.tissue.making.generator import INJURED_SHARE
from verifier_lab.tissue.measurement import Measurement

MODEL_CARD_FILE = "data/model_card.md"

_BAND_LIMITS = (0.12, 0.14, 0.16, 0.18, 0.20)
_SHOWN_THRESHOLDS = (0.35, 0.40, 0.45, 0.50, 0.55, 0.60)


class Sample(NamedTuple):
    seed: int
    truth: str
    measurement: Measurement
    damage_at: dict[float, float]  # the damage fraction at other thresholds


def accuracy(model: Classifier, samples: Sequence[Sample], threshold: float) -> float:
    return sum(model.classify(each.damage_at[threshold])[0] == each.truth for each in samples) / len(samples)


def write_card(model: Classifier, fresh: dict[str | None, list[Sample]], fit_seeds: range, tried_seeds: range) -> str:
    """`fresh` holds the test slides by artifact. The last of `tried_seeds` is the one that the course uses."""
    clean = fresh[None]
    low, high = model.thresholds
    thresholds = sorted({*_SHOWN_THRESHOLDS, low, high})
    by_threshold = _table(
        ["threshold", *(f"{threshold:.2f}" for threshold in thresholds)],
        [["right", *(f"{accuracy(model, clean, threshold):.0%}" for threshold in thresholds)]],
    )
    shares = ", ".join(f"`{label}` {least:.0%} to {most:.0%}" for label, (least, most) in INJURED_SHARE.items())
    ranges = [[f"`{name}`", f"{least:g} to {most:g}"] for name, (least, most) in model.ranges.items()]
    return f"""\
# Model card: tissue classifier

A teaching model, fitted and tested on synthetic slides. Nothing here is clinical, and it says nothing about real
tissue. `./run.sh rebuild-data` writes this page and counts every figure on it.

## What it covers

- **Clean slides only.** Folds, tears and pen marks were excluded from fitting.
- **{model.magnification}x only**, with a damage threshold **from {low:g} to {high:g}**.
- It is a softmax regression on one number, the share of tissue darker than the threshold, fitted on
  {len(fit_seeds)} clean slides (seeds {fit_seeds[0]} to {fit_seeds[-1]}).
- The truth is the share of tubule area that the generator drew as injured:
  {shares}. The gaps between these make the task easy.

## Results on fresh slides

At {model.magnification}x and a threshold of {clean[0].measurement.threshold:g}. Clean and torn slides have all three \
labels in turn; the others are healthy tissue.
"Flagged" means `low_confidence`.

{_results(model, fresh)}

Clean slides labelled correctly at other thresholds:

{by_threshold}

## When it sets `low_confidence`

When the measurement is unusable, the settings are outside those above, or one of these statistics is outside the range
seen in fitting, widened by a small margin. The classifier uses none of them, and its probability plays no part.

{_table(["statistic", "range"], ranges)}

## What the flag misses

Most faint folds. The measurement also holds `dark_band`, which the flag does not use. Among the slides that were not
flagged, a limit on it would stop:

{_band_trade_off(model, fresh)}

## The slides in this folder were picked

All are drawn from seed {tried_seeds[-1]}. Seeds were tried in order from {tried_seeds[0]} until the fold gave
the lesson's `mild_injury` 0.70, the faint fold got past the flag with a wrong label, and the three clean slides were
right. So they are examples, and the tables above are the evidence. The tools read pixels only, never a file's name or
its ground truth.
"""


def _is_wrong(model: Classifier, sample: Sample) -> bool:
    return model.classify(sample.measurement.damage_fraction)[0] != sample.truth


def _results(model: Classifier, fresh: dict[str | None, list[Sample]]) -> str:
    rows = []
    for artifact, samples in fresh.items():
        wrong = {each.seed for each in samples if _is_wrong(model, each)}
        flagged = {each.seed for each in samples if model.doubts(each.measurement)}
        name = (artifact or "clean").replace("_", " ")
        seeds = f"{samples[0].seed} to {samples[-1].seed}"
        rows.append([name, seeds, *(str(len(each)) for each in (samples, wrong, flagged, wrong - flagged))])
    return _table(["kind", "seeds", "slides", "wrong label", "flagged", "wrong and not flagged"], rows)


def _band_trade_off(model: Classifier, fresh: dict[str | None, list[Sample]]) -> str:
    def stopped(artifact: str | None, wrong: bool, limit: float) -> str:
        bands = [
            each.measurement.statistics["dark_band"]
            for each in fresh[artifact]
            if _is_wrong(model, each) == wrong and not model.doubts(each.measurement)
        ]
        return f"{sum(band > limit for band in bands)} of {len(bands)}"

    return _table(
        ["`dark_band` above", "faint folds with a wrong label", "clean slides with the right label"],
        [[f"{limit:.2f}", stopped("faint_fold", True, limit), stopped(None, False, limit)] for limit in _BAND_LIMITS],
    )


def _table(header: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])
