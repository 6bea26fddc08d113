import msgspec
import numpy as np
import pytest

from verifier_lab.common.course import shipped_course
from verifier_lab.errors import LabError
from verifier_lab.tissue.classifier import Classifier, load_model
from verifier_lab.tissue.images import read_image, to_grey
from verifier_lab.tissue.making import build_data
from verifier_lab.tissue.making.generator import make_slide
from verifier_lab.tissue.names import LABELS
from verifier_lab.tissue.slides import known_slides


@pytest.mark.parametrize("slide", known_slides(), ids=lambda slide: slide.kind)
def test_the_committed_slide_is_the_one_the_generator_draws(slide):
    committed = to_grey(read_image((shipped_course() / slide.file).read_bytes(), slide.file))
    drawn = to_grey(make_slide(slide.seed, slide.truth or "normal", slide.artifact))
    assert (abs(committed - drawn) > 1.5 / 255).mean() < 0.001


def test_a_fit_on_a_tenth_of_the_slides_agrees_with_the_committed_model():
    refitted = build_data.fit_model([build_data.sample(seed, LABELS[seed % 3]) for seed in build_data.FIT_SEEDS[:30]])
    committed = load_model()
    for damage in (0.005, 0.1, 0.35):
        label, probability = committed.classify(damage)
        assert refitted.classify(damage) == (label, pytest.approx(probability, abs=0.05))
    for name, (low, high) in committed.ranges.items():
        assert low - 1e-3 <= refitted.ranges[name][0] <= refitted.ranges[name][1] <= high + 1e-3
    np.testing.assert_allclose(refitted.thresholds, committed.thresholds, atol=0.035)


def test_no_seed_is_used_twice():
    seeds = [
        seed
        for used in (build_data.FIT_SEEDS, build_data.COURSE_SEEDS, *build_data.CARD_SEEDS.values())
        for seed in used
    ]
    assert len(seeds) == len(set(seeds))


def test_the_course_slide_is_picked_by_what_the_classifier_says_of_it(monkeypatch):
    seed = known_slides()[0].seed
    monkeypatch.setattr(build_data, "COURSE_SEEDS", range(seed - 2, seed + 2))
    assert build_data.pick_course_seed(load_model()) == seed


@pytest.fixture
def few_slides(monkeypatch):
    monkeypatch.setattr(build_data, "FIT_SEEDS", range(6))
    monkeypatch.setattr(build_data, "CARD_SEEDS", {kind: seeds[:2] for kind, seeds in build_data.CARD_SEEDS.items()})


def test_a_small_rebuild_writes_every_file_and_counts_its_own_figures(tmp_path, monkeypatch, few_slides):
    monkeypatch.setattr(build_data, "pick_course_seed", lambda model: 3000)  # six slides fit a different model
    steps = []
    build_data.rebuild(tmp_path / "data", lambda done, total: steps.append((done, total)))

    def listing(folder):
        return {path.relative_to(folder) for path in folder.glob("data/**/*.*")}

    assert listing(tmp_path) <= listing(shipped_course())
    assert len(listing(tmp_path)) == 2 * 8 + 3
    assert {path.as_posix() for path in listing(tmp_path)} == set(build_data.FILES)
    assert steps == [(done, 16) for done in range(1, 17)]
    assert msgspec.json.decode((tmp_path / "data/model.json").read_bytes(), type=Classifier) != load_model()
    assert "| fold | 2000 to 2001 | 2 | 2 | 2 | 0 |" in (tmp_path / "data/model_card.md").read_text()


def test_a_rebuild_that_finds_no_fold_slide_writes_nothing(tmp_path, monkeypatch, few_slides):
    monkeypatch.setattr(build_data, "COURSE_SEEDS", range(0))
    with pytest.raises(LabError, match="left as it was"):
        build_data.rebuild(tmp_path)
    assert not list(tmp_path.iterdir())
