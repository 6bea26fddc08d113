import re

import pytest
from PIL import ImageFilter

from verifier_lab.tissue.classifier import WATCHED, load_model
from verifier_lab.tissue.images import read_image, to_grey
from verifier_lab.tissue.making.fitting import fit
from verifier_lab.tissue.making.generator import make_slide
from verifier_lab.tissue.measurement import Measurement
from verifier_lab.tissue.measuring import measure


@pytest.fixture(scope="module")
def clean():
    return make_slide(10_010, "mild_injury")


def doubts(image, magnification=20, threshold=0.45):
    return load_model().doubts(measure(to_grey(image), magnification, threshold))


def invented(damage, statistic=0.5, dark_band=0.1):
    statistics = dict.fromkeys(WATCHED, statistic) | {"dark_band": dark_band}
    return Measurement(20, 0.45, damage, 0.9, True, None, statistics)


def test_fitting_learns_the_labels_and_the_ranges_it_is_given():
    model = fit([invented(0.01, 0.4), invented(0.02), invented(0.5), invented(0.6, 0.6)], ["a", "a", "b", "b"])
    assert [model.classify(damage)[0] for damage in (0.03, 0.4)] == ["a", "b"]
    assert not model.doubts(invented(0.03, 0.61))
    assert len(model.doubts(invented(0.03, 0.7))) == len(WATCHED)


def test_the_flag_ignores_the_dark_band():
    model = fit([invented(0.01), invented(0.5)], ["a", "b"])
    assert not model.doubts(invented(0.01, dark_band=0.9))


def test_a_clean_slide_raises_no_doubt(clean):
    assert doubts(clean) == []


@pytest.mark.parametrize(
    ("magnification", "threshold", "words"), [(10, 0.45, "not 10x"), (40, 0.45, "not 40x"), (20, 0.3, "not 0.3.")]
)
def test_a_setting_outside_the_model_card_is_a_doubt(clean, magnification, threshold, words):
    (note,) = doubts(clean, magnification, threshold)
    assert words in note


def test_blur_and_a_dim_lamp_are_doubts(clean):
    assert "out of focus" in " ".join(doubts(clean.filter(ImageFilter.GaussianBlur(2))))
    assert "as a whole is darker" in " ".join(doubts(clean.point(lambda level: level * 0.8)))


def test_every_real_slide_is_doubted(shared):
    paths = sorted((shared / "tissue/real").glob("*.jpg"))
    assert paths
    assert [path.name for path in paths if not doubts(read_image(path.read_bytes(), path.name))] == []


def test_no_note_names_a_label():
    assert not re.search("normal|mild|severe|injur|healthy", str(list(WATCHED.values())), re.IGNORECASE)
