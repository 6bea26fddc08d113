import numpy as np
import pytest

from verifier_lab.errors import BadInput
from verifier_lab.tissue.images import to_grey
from verifier_lab.tissue.making.generator import make_slide
from verifier_lab.tissue.measuring import measure
from verifier_lab.tissue.names import LABELS


def test_the_seed_alone_decides_the_tissue():
    first, again, other = (make_slide(seed, "normal") for seed in (10_000, 10_000, 10_001))
    assert (first.mode, first.size) == ("RGB", (512, 512))
    assert first.tobytes() == again.tobytes() != other.tobytes()


def test_worse_injury_is_darker():
    damage = [measure(to_grey(make_slide(10_002, label)), 20, 0.45).damage_fraction for label in LABELS]
    assert damage[0] < damage[1] < damage[2]


@pytest.mark.parametrize(("artifact", "sign"), [("fold", -1), ("faint_fold", -1), ("pen_mark", -1), ("tear", 1)])
def test_an_artifact_changes_one_strip_of_the_same_tissue(artifact, sign):
    change = to_grey(make_slide(10_003, "normal", artifact)) - to_grey(make_slide(10_003, "normal"))
    assert 0.03 < (change != 0).mean() < 0.3
    assert (np.sign(change[change != 0]) == sign).all()


@pytest.mark.parametrize(("label", "artifact"), [("healthy", None), ("normal", "bubble")])
def test_an_unknown_label_or_artifact_is_refused(label, artifact):
    with pytest.raises(BadInput, match="must be one of"):
        make_slide(1, label, artifact)
