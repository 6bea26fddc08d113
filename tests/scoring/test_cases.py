from collections import Counter
from random import Random

import msgspec
import pytest

from verifier_lab.tissue.claims import claim_from, claim_in, slip_in
from verifier_lab.tissue.classifier import load_model
from verifier_lab.tissue.making import build_data
from verifier_lab.tissue.scoreboard import cases
from verifier_lab.tissue.scoreboard.cases import StoredSlide, draw_cases, pool, recipes
from verifier_lab.tissue.scoreboard.measuring import measure_recipe, rebuild
from verifier_lab.tissue.scoreboard.slips import draw_slip, misreadings, report_with
from verifier_lab.tissue.scoreboard.stored_tools import StoredTools
from verifier_lab.tissue.scoreboard.words import KINDS, SLIP_RATE


def test_a_seed_gives_at_least_200_different_slides_spread_over_the_kinds():
    drawn = draw_cases(0)
    assert len({case.slide.seed for case in drawn}) == len(drawn) >= 200
    assert [case.slide.kind for case in drawn] == list(KINDS) * (len(drawn) // 6)


@pytest.mark.parametrize("other", [2, -1])
def test_another_seed_gives_other_slides_and_other_slips(other):
    ours, theirs = ({case.slide.id: case.slips for case in draw_cases(seed)} for seed in (1, other))
    assert len(ours.keys() - theirs.keys()) > 60
    assert any(ours[name] != theirs[name] for name in ours.keys() & theirs.keys())


def test_no_slide_was_used_for_the_classifier_or_its_card():
    used = {*build_data.FIT_SEEDS, *build_data.COURSE_SEEDS}.union(*build_data.CARD_SEEDS.values())
    assert used.isdisjoint(slide.seed for slide in pool())


def test_the_pool_holds_every_recipe_so_none_was_picked_by_its_result():
    assert [msgspec.structs.astuple(slide)[:-1] for slide in pool()] == list(map(msgspec.structs.astuple, recipes()))


@pytest.mark.parametrize("slide", [case.slide for case in draw_cases(7)[:12]], ids=lambda slide: slide.id)
def test_a_stored_measurement_is_what_the_pixels_give(slide):
    fresh, stored = (msgspec.structs.asdict(each) for each in (measure_recipe(slide), slide.measurement))
    # Another processor may round a few pixels the other way.
    assert fresh.pop("statistics") == pytest.approx(stored.pop("statistics"), abs=0.002)
    assert fresh == pytest.approx(stored, abs=0.002)


def test_rebuild_writes_the_pool_and_reports_its_progress(tmp_path, monkeypatch):
    monkeypatch.setattr(cases, "POOL_PER_KIND", 1)
    steps = []
    rebuild(tmp_path, lambda done, total: steps.append((done, total)))
    written = msgspec.json.decode((tmp_path / "cases.json").read_bytes(), type=list[StoredSlide])
    assert [slide.kind for slide in written] == list(KINDS)
    assert steps == [(done, 6) for done in range(1, 7)]


def test_the_other_analysts_slip_at_the_stated_rate_and_independently():
    pairs = Counter(tuple(map(bool, case.slips[1:])) for seed in range(20) for case in draw_cases(seed))
    assert (pairs[True, True] + pairs[True, False]) / pairs.total() == pytest.approx(SLIP_RATE, abs=0.02)
    assert pairs[True, True] / pairs.total() == pytest.approx(SLIP_RATE**2, abs=0.01)


def test_every_slip_shows_in_the_report_just_as_the_voter_simulation_takes_it():
    dice = Random(0)
    for slide in (case.slide for case in draw_cases(0) if case.slide.kind in ("slip", "bias")):
        tools, slip = StoredTools(slide, load_model()), draw_slip(dice, 1)
        results = tools.analyze_tissue(slide.path) | {"magnification": 20, "damage_threshold_fraction": 0.45}
        results |= tools.classify_tissue(results["measurement_file"])
        written = claim_in(report_with(slip, results))
        assert claim_in(report_with(None, results)) == claim_from(results)
        assert written == claim_from(slip.among(misreadings(results)))
        assert slip_in(written, claim_from(results))
