import io
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from verifier_lab.common.course import shipped_course
from verifier_lab.errors import BadInput
from verifier_lab.tissue.slides import identify, known_slides

FOLD = shipped_course() / "data/case_fold_artifact_histology.pgm"


def saved(pixels, format):
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, format)
    return buffer.getvalue()


@pytest.fixture
def pixels():
    with Image.open(FOLD) as image:
        return np.array(image)


def test_each_of_the_eight_slides_is_recognised_and_has_a_small_preview():
    assert len(known_slides()) == 8
    for slide in known_slides():
        assert identify((shipped_course() / slide.file).read_bytes()) == slide
        assert (shipped_course() / slide.preview).stat().st_size < 100_000


def test_a_lossless_copy_keeps_its_truth(pixels):
    for copy in (saved(np.dstack([pixels] * 3), "PNG"), saved(pixels.astype(np.uint16) * 257, "TIFF")):
        assert (identify(copy).kind, identify(copy).truth) == ("fold_artifact", "normal")


def test_other_pixels_have_no_known_truth(pixels):
    assert identify(saved(pixels.reshape(256, 1024), "PPM")) is None
    pixels[0, 0] ^= 1
    assert identify(saved(pixels, "PPM")) is None
    with pytest.raises(BadInput, match="is not a PGM"):
        identify(b"not an image")


def test_listing_the_slides_does_not_load_numpy():
    code = "import sys, verifier_lab.tissue.slides as s; s.known_slides(); sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True, timeout=60)
