import msgspec
import numpy as np
import pytest
from PIL import Image

from verifier_lab.errors import BadInput
from verifier_lab.tissue.measurement import Measurement, parse_magnification, parse_threshold
from verifier_lab.tissue.measuring import measure, overlay


def striped():
    """From left to right: half glass, three eighths pale tissue, one eighth dark tissue."""
    grey = np.full((128, 512), 0.96, np.float32)
    grey[:, 256:] = 0.6
    grey[:, 448:] = 0.3
    return grey


@pytest.mark.parametrize("value", [20, 20.0, "20", "20x", "20X", "20×", " 20 x ", "x20", "20.0"])
def test_twenty_is_read_however_it_is_written(value):
    assert repr(parse_magnification(value)) == "20"


@pytest.mark.parametrize("value", ["25x", 25, 20.5, "", "high", True, None, [20], float("nan"), 10**400])
def test_any_other_magnification_is_refused_with_the_choices(value):
    with pytest.raises(BadInput, match="magnification must be 10, 20 or 40"):
        parse_magnification(value)


@pytest.mark.parametrize(("value", "number"), [(0.45, 0.45), ("0,45", 0.45), (" .45", 0.45), (0, 0.0), (1, 1.0)])
def test_a_threshold_is_read_with_a_point_or_a_comma(value, number):
    assert repr(parse_threshold(value)) == repr(number)


@pytest.mark.parametrize("value", [45, "45", "45%", "45 %"])
def test_a_percentage_is_refused_with_the_fraction_it_probably_meant(value):
    with pytest.raises(BadInput, match=r"^damage_threshold_fraction .* did you mean 0\.45\?$"):
        parse_threshold(value)


@pytest.mark.parametrize("value", [float("nan"), "nan", "inf", True, -0.1, 450, "half", None, {}])
def test_any_other_threshold_is_refused_without_a_guess(value):
    with pytest.raises(BadInput, match=r"^damage_threshold_fraction must be a number from 0 to 1, not .*\.$"):
        parse_threshold(value)


@pytest.mark.parametrize(("threshold", "damage"), [(0.2, 0), (0.45, 0.25), (0.87, 1)])
def test_damage_is_the_share_of_tissue_darker_than_the_threshold(threshold, damage):
    measurement = measure(striped(), 20, threshold)
    assert measurement.usable
    assert measurement.tissue_fraction == pytest.approx(0.5, abs=0.01)
    assert measurement.damage_fraction == pytest.approx(damage, abs=0.01)


def test_a_speck_that_is_damage_at_10x_is_only_a_nucleus_at_40x():
    grey = np.full((128, 128), 0.7, np.float32)
    grey[60:67, 60:67] = 0.2
    assert measure(grey, 10, 0.45).damage_fraction > 0 == measure(grey, 40, 0.45).damage_fraction


@pytest.mark.parametrize(("level", "why"), [(0.96, "too little tissue"), (1, "too little tissue"), (0, "burnt out")])
def test_an_image_with_nothing_to_measure_is_unusable_and_still_storable(level, why):
    measurement = measure(np.full((64, 64), level, np.float32), 40, 0.45)
    assert not measurement.usable
    assert why in measurement.unusable_because
    assert msgspec.json.decode(msgspec.json.encode(measurement), type=Measurement) == measurement


def test_a_band_scores_higher_than_the_same_darkness_in_patches():
    band, patches = np.full((2, 512, 512), 0.7, np.float32)
    band[240:272] = 0.4
    for y, x in ((100, 200), (200, 380), (380, 300), (300, 90)):
        patches[y : y + 64, x : x + 64] = 0.4
    scores = [measure(grey, 20, 0.45).statistics["dark_band"] for grey in (band, band.T, patches)]
    assert min(scores[:2]) > 2 * scores[2]


def test_the_overlay_hatches_and_outlines_the_damage_and_leaves_the_rest():
    image = Image.fromarray(np.rint(striped() * 255).astype(np.uint8))
    marked = np.asarray(overlay(image, 20, 0.45))
    assert (marked[:, :440] == np.asarray(image.convert("RGB"))[:, :440]).all()
    assert (marked[:, 447] == 0).all()
    assert len(np.unique(marked[:, 460:].reshape(-1, 3), axis=0)) == 2
