"""Synthetic H&E slides with a known truth. The same arguments always give the same slide."""

import math

import numpy as np
from PIL import Image

from verifier_lab.errors import BadInput
from verifier_lab.tissue.images import Pixels
from verifier_lab.tissue.making.anatomy import COLUMNS, ROWS, SIZE, grow_section, noise, ramp
from verifier_lab.tissue.names import LABELS

# The truth: how much of the tubule area is injured.
INJURED_SHARE = dict(zip(LABELS, [(0.0, 0.05), (0.10, 0.30), (0.38, 0.65)], strict=True))
ARTIFACTS = ("fold", "faint_fold", "tear", "pen_mark", "blank", "blot")

# How much red, green and blue light each dye absorbs. These optical densities add up when layers overlap.
_HAEMATOXYLIN = np.array([0.72, 0.80, 0.30], np.float32).reshape(3, 1, 1)
_EOSIN = np.array([0.08, 0.74, 0.43], np.float32).reshape(3, 1, 1)
_GREEN_INK = np.array([2.6, 1.15, 1.35], np.float32).reshape(3, 1, 1)
_LAMP = np.array([246, 244, 246], np.float32).reshape(3, 1, 1)


def make_slide(seed: int, label: str, artifact: str | None = None) -> Image.Image:
    """Draw a slide. An artifact is laid over the very tissue that the seed and label give without it."""
    if label not in LABELS:
        raise BadInput(f"label must be one of {', '.join(LABELS)}, not {label!r}.")
    if artifact is not None and artifact not in ARTIFACTS:
        raise BadInput(f"artifact must be one of {', '.join(ARTIFACTS)}, not {artifact!r}.")
    tissue_rng, artifact_rng, camera_rng = np.random.default_rng(seed).spawn(3)
    density = np.zeros((3, SIZE, SIZE), np.float32)
    if artifact != "blank":
        section = grow_section(tissue_rng, tissue_rng.uniform(*INJURED_SHARE[label]))
        density = section.haematoxylin * _HAEMATOXYLIN + section.eosin * _EOSIN
        if artifact:
            density = _spoil(density, section.outline, artifact, artifact_rng)
    light = _LAMP * np.exp(-density) + 1.2 * camera_rng.standard_normal((SIZE, SIZE), dtype=np.float32)
    return Image.fromarray(np.rint(np.clip(light, 0, 255)).astype(np.uint8).transpose(1, 2, 0))


def _spoil(density: Pixels, outline: Pixels, artifact: str, rng: np.random.Generator) -> Pixels:
    """A blot is round. Every other artifact follows one wavy line across the slide."""
    if artifact == "blot":
        from_centre = np.hypot(ROWS - rng.uniform(120, SIZE - 120), COLUMNS - rng.uniform(120, SIZE - 120))
        pool = ramp((rng.uniform(60, 85) - from_centre + 6 * noise(rng, 90)) / 14)
        blotted: Pixels = density + rng.uniform(0.48, 0.54) * pool * (_HAEMATOXYLIN + _EOSIN)
        return blotted
    angle = rng.uniform(0, math.pi)
    across = (COLUMNS - SIZE / 2) * math.cos(angle) + (ROWS - SIZE / 2) * math.sin(angle) + rng.uniform(-80, 80)
    across += 11 * noise(rng, 260)
    half_width = rng.uniform(22, 36) * (1 + 0.14 * noise(rng, 170))
    if artifact == "tear":
        return density * ramp(abs(across + 3 * noise(rng, 16) + 1.2 * noise(rng, 5)) - 0.8 * half_width)
    if artifact == "pen_mark":
        stroke = ramp((0.8 * half_width - abs(across) + noise(rng, 7)) / 4)
        ink: Pixels = stroke * (1 + 0.07 * np.sin(across / 1.7) + 0.08 * noise(rng, 24))
        return density + ink * _GREEN_INK
    # A fold is a Z: two more layers of the same tissue, with a crease that traps stain along each side.
    strength = outline
    if artifact == "faint_fold":  # broad and shallow, and it flattens out part of the way across
        along = (ROWS - SIZE / 2) * math.cos(angle) - (COLUMNS - SIZE / 2) * math.sin(angle)
        strength = 0.55 * outline * ramp((rng.uniform(20, 260) - along) / 110)
        half_width = 1.55 * half_width
    inside = half_width - abs(across + 0.8 * noise(rng, 22))
    layers = np.roll(density, (17, -23), (1, 2)) + np.roll(density, (-29, 9), (1, 2))
    crease = np.exp(-np.square(inside - 1) / 7)
    extra = ramp(inside / 2) * (layers + 0.3 * (_HAEMATOXYLIN + _EOSIN)) + 0.3 * crease * (_HAEMATOXYLIN + _EOSIN)
    folded: Pixels = density + strength * extra
    return folded
