"""Numbers from pixels. Damage is the share of tissue that is darker than a threshold, whatever made it dark."""

import hashlib
import threading
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from verifier_lab.tissue.images import Pixels, read_image, to_eight_bits, to_grey
from verifier_lab.tissue.measurement import Measurement

_GLASS = 0.88  # anything brighter is bare glass
_MIN_TISSUE = 0.25  # the share of the image that must be tissue
_MAX_BURNT_OUT = 0.5  # the share that may be pure white or pure black
_DECIMALS = 4  # coarse enough to hide the last-bit differences between machines

Mask = NDArray[np.bool]


# A whole class analyses the same slide at once: the first call measures it, and the rest wait for that answer.
_MAX_RECENT = 256
_recent: dict[tuple[bytes, int], Callable[[float], Measurement]] = {}
_measuring = threading.Lock()


def measure_file(data: bytes, name: str, magnification: int, threshold: float) -> Measurement:
    key = hashlib.sha256(data).digest(), magnification
    with _measuring:
        if key not in _recent:
            _recent[key] = measurer(to_grey(read_image(data, name)), magnification)
            if len(_recent) > _MAX_RECENT:
                del _recent[next(iter(_recent))]
        return _recent[key](threshold)


def measure(grey: Pixels, magnification: int, threshold: float) -> Measurement:
    return measurer(grey, magnification)(threshold)


def measurer(grey: Pixels, magnification: int) -> Callable[[float], Measurement]:
    """Does all the work that no threshold changes, and keeps none of the pixels."""
    smooth = _smooth_for_damage(grey, magnification)
    tissue = smooth < _GLASS
    shades, counts = np.unique(smooth[tissue], return_counts=True)
    problem = None
    if tissue.mean() < _MIN_TISSUE:
        problem = "There is too little tissue in the image to measure."
    elif ((grey > 0.995) | (grey < 0.07)).mean() > _MAX_BURNT_OUT:
        problem = "Most of the image is burnt out to white or black."
    statistics = _statistics(grey, tissue, magnification)
    tissue_fraction = round(float(tissue.mean()), _DECIMALS)
    return lambda threshold: Measurement(
        magnification=magnification,
        threshold=threshold,
        damage_fraction=round(float(counts[shades < threshold].sum() / max(1, counts.sum())), _DECIMALS),
        tissue_fraction=tissue_fraction,
        usable=problem is None,
        unusable_because=problem,
        statistics={name: round(float(value), _DECIMALS) for name, value in statistics.items()},
    )


def find_damage(grey: Pixels, magnification: int, threshold: float) -> tuple[Mask, Mask]:
    """Which pixels are tissue, and which of those count as damage."""
    smooth = _smooth_for_damage(grey, magnification)
    tissue = smooth < _GLASS
    return tissue, tissue & (smooth < threshold)


def overlay(image: Image.Image, magnification: int, threshold: float, on: Image.Image | None = None) -> Image.Image:
    """The slide, or a copy of any size given as `on`, with what counts as damage hatched in yellow and outlined."""
    _, damage = find_damage(to_grey(image), magnification, threshold)
    shown = to_eight_bits(on or image).convert("RGB")
    damage = np.asarray(Image.fromarray(damage).resize(shown.size))
    line = max(2, max(shown.size) // 256)  # as bold on a large image as on a small one, once it is on screen
    rows, columns = (np.arange(side, dtype=np.int16) for side in (shown.height, shown.width))
    yellow = 255, 221, 0
    tinted = shown.point([level // 4 * 3 + band // 4 for band in yellow for level in range(256)])  # the tissue shows
    shown.paste(tinted, mask=Image.fromarray(damage))
    shown.paste(yellow, mask=Image.fromarray(damage & (np.add.outer(rows, columns) % (5 * line) < line)))
    shown.paste("black", mask=Image.fromarray(~damage & (_smooth(damage.astype(np.float32), line) > 0)))
    return shown


def _smooth_for_damage(grey: Pixels, magnification: int) -> Pixels:
    return _smooth(grey, 4 * magnification / 20)  # wider than a nucleus, which is dark in healthy tissue too


def _smooth(grey: Pixels, radius: float) -> Pixels:
    """The mean over a square window. Pillow takes it in whole numbers, so every machine gets the same."""
    levels = Image.fromarray(np.rint(grey * 255).astype(np.uint8))
    return to_grey(levels.filter(ImageFilter.BoxBlur(radius)))


def _statistics(grey: Pixels, tissue: Mask, magnification: int) -> dict[str, float]:
    """Signs of a bad slide. The classifier sees none of them."""
    window = 7 * magnification / 20
    counted = tissue if tissue.any() else ~tissue
    height, width = grey.shape
    middle = slice(height // 5, -height // 5), slice(width // 5, -width // 5)  # the corners are glass anyway
    return {
        # The darkness of the darkest 2% of the smoothed image.
        "dark_patch": 1 - float(np.quantile(_smooth(grey, window), 0.02)),
        # The share of the middle that is a wide stretch of bare glass.
        "gap": float((_smooth((grey > _GLASS).astype(np.float32), window * 1.3)[middle] > 0.97).mean()),
        # How much a pixel differs from its neighbours.
        "sharpness": float(abs(grey - _smooth(grey, 1))[counted].mean()),
        # The grey that three quarters of the tissue is darker than.
        "brightness": float(np.quantile(grey[counted], 0.75)),
        "dark_band": _dark_band(grey),
    }


def _dark_band(grey: Pixels) -> float:
    """How much darker the darkest straight line is than a typical one: injury is patchy, and a fold runs across."""
    side = 64
    small = np.asarray(Image.fromarray(grey).resize((side, side), Image.Resampling.BOX))
    angle, offset, step = np.meshgrid(np.radians(range(0, 180, 5)), range(-16, 17), range(-26, 27), indexing="ij")
    rows = (side / 2 + 0.01 + offset * np.sin(angle) + step * np.cos(angle)).astype(int)
    columns = (side / 2 + 0.01 + offset * np.cos(angle) - step * np.sin(angle)).astype(int)
    lines = small[rows, columns].mean(axis=-1)
    return float(np.median(lines) - lines.min())
