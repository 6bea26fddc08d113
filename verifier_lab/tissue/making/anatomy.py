"""A made-up section of kidney cortex, as the amount of each stain at each pixel. One seed, one piece of tissue."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageDraw

from verifier_lab.tissue.images import Pixels

SIZE = 512
ROWS, COLUMNS = np.mgrid[:SIZE, :SIZE].astype(np.float32)

_REACH = 24  # how far beyond its wall a tubule is felt by its neighbours, in pixels
# Radius, most steps along the centre line, and tries. Long tubules go first, while there is still room for them.
_ROUNDS = ((17, 22, 14), (14, 18, 14), (21, 4, 150), (18, 9, 1500), (15, 9, 4000), (12, 9, 6000), (9.5, 6, 6000))
_GLOMERULUS = 0  # the first shape to be placed; all others are tubules


class Section(NamedTuple):
    haematoxylin: Pixels  # purple: nuclei
    eosin: Pixels  # pink: everything else
    outline: Pixels  # 1 on tissue, 0 on bare glass


class _Packing(NamedTuple):
    owner: NDArray[np.intp]  # the nearest shape
    depth: Pixels  # pixels inside that shape's wall; negative in the interstitium between shapes
    radii: Pixels


def noise(rng: np.random.Generator, grain: float) -> Pixels:
    """Smooth noise of about unit size, whose bumps are `grain` pixels across."""
    knots = int(SIZE / grain) + 2
    coarse = Image.fromarray(rng.standard_normal((knots, knots), dtype=np.float32))
    return np.asarray(coarse.resize((SIZE, SIZE), Image.Resampling.BICUBIC))


def ramp(values: ArrayLike) -> Pixels:
    """A soft edge: 0 below 0, 1 above 1."""
    return np.clip(np.asarray(values, dtype=np.float32), 0, 1)


def grow_section(rng: np.random.Generator, injured_share: float) -> Section:
    """Tubules around one glomerulus. Injured tubules stain darker, are plugged, and have shrunken nuclei."""
    owner, depth, radii = _pack(rng)
    from_centre = np.hypot(ROWS - SIZE / 2, COLUMNS - SIZE / 2)
    outline = ramp((0.6 * SIZE - from_centre + 14 * noise(rng, 170) + 1.5 * noise(rng, 14)) / 2)
    in_glomerulus = (owner == _GLOMERULUS) & (depth > 0)
    tubule = ramp(depth) * ~in_glomerulus
    injured = _choose_injured(rng, owner, tubule * outline, injured_share)[owner]

    # Proximal tubules have thick, ragged, pink walls. Distal ones are thinner, smoother and paler.
    distal = rng.random(len(radii)) < np.where(radii < 15, 0.6, 0.2)
    wall = (radii * np.where(distal, 0.52, 0.68) * rng.uniform(0.9, 1.1, len(radii))).astype(np.float32)[owner]
    pink = (np.where(distal, 0.36, 0.52) * rng.normal(1, 0.07, len(radii))).astype(np.float32)[owner]
    fine, medium = noise(rng, 1.8), noise(rng, 4.5)
    lumen = ramp((depth - wall + np.where(distal[owner], 0.4 * medium, 1.2 * medium)) / 2.2) * tubule
    cells = (tubule - lumen) * (1 + 0.11 * fine + 0.06 * medium)
    membrane = np.exp(-np.square(depth - 0.3) / 0.9)
    interstitium = ramp(-depth) * ramp(0.25 + 0.09 * np.sin(2.1 * depth + 2 * medium) + 0.06 * fine)
    red_cells = ramp(-depth - 2) * ramp(3 * (medium - 1.15))
    tuft = in_glomerulus * ramp((depth - 6 + 1.8 * noise(rng, 13)) / 1.5) * ramp(0.1 + 1.7 * abs(noise(rng, 9) - 0.5))

    eosin = cells * np.where(injured, 1.12, pink) + lumen * np.where(injured, 1.15 + 0.04 * medium, 0.03)
    eosin *= 1 - 1.6 * injured * lumen * (1 - lumen)  # a plug shrinks away from the wall
    eosin += 0.24 * membrane + interstitium + 0.6 * red_cells + tuft * (0.56 + 0.07 * fine)
    haematoxylin = cells * np.where(injured, 0.55, 0.10) + lumen * injured * 0.36
    haematoxylin += 0.07 * membrane + 0.16 * interstitium + 0.16 * tuft
    nuclei = _draw_nuclei(rng, depth, wall, injured, in_glomerulus)
    haematoxylin = haematoxylin * (1 - nuclei) + 1.55 * nuclei * (1 + 0.17 * fine)
    eosin *= 1 - 0.45 * nuclei

    uptake = rng.uniform(0.95, 1.05) * (1 + 0.025 * noise(rng, 220)) * outline  # no two slides stain alike
    return Section((haematoxylin * uptake).astype(np.float32), (eosin * uptake).astype(np.float32), outline)


def _pack(rng: np.random.Generator) -> _Packing:
    """Drop shapes wherever there is room, large ones first, then swell them until they press on each other."""
    rows, columns = ROWS + 2.2 * noise(rng, 34), COLUMNS + 2.2 * noise(rng, 34)  # so that no shape is a true circle
    nearest = np.full((SIZE, SIZE), _REACH, np.float32)  # distance to the nearest wall, negative inside it
    second = nearest.copy()
    owner = np.zeros((SIZE, SIZE), np.intp)
    radii: list[float] = []

    def place(spine: list[tuple[float, float]], radius: float) -> None:
        ys, xs = zip(*spine, strict=True)
        margin = radius + _REACH
        window = tuple(slice(max(0, int(min(along) - margin)), int(max(along) + margin)) for along in (ys, xs))
        squares = [np.square(rows[window] - y) + np.square(columns[window] - x) for y, x in spine]
        distance = np.sqrt(np.minimum.reduce(squares)) - radius
        owner[window][distance < nearest[window]] = len(radii)
        second[window] = np.minimum(second[window], np.maximum(distance, nearest[window]))
        nearest[window] = np.minimum(nearest[window], distance)
        radii.append(radius)

    place([(rng.uniform(110, SIZE - 110), rng.uniform(110, SIZE - 110))], rng.uniform(42, 50))
    for radius, longest, tries in _ROUNDS:
        for y, x in rng.integers(0, SIZE, (tries, 2)).tolist():
            if nearest[y, x] >= radius - 1:
                place(_wander(rng, y, x, nearest, radius, longest), radius)

    swollen = 3.2 - nearest
    shared_wall = (second - nearest) / 2 + 0.7
    depth = -3 * np.logaddexp(-swollen / 3, -shared_wall / 3)  # the smaller of the two, with rounded corners
    return _Packing(owner, depth, np.array(radii, np.float32))


def _wander(
    rng: np.random.Generator, y: float, x: float, room: Pixels, radius: float, longest: int
) -> list[tuple[float, float]]:
    """A tubule's centre line: short when the knife cut across it, long and bent when it cut along it."""
    heading = rng.uniform(0, math.tau)
    bend = rng.normal(0, 0.09)
    spine = [(y, x)]
    for _ in range(rng.integers(longest // 3, longest)):
        y += 5 * math.sin(heading)
        x += 5 * math.cos(heading)
        heading += bend
        if not (0 <= y < SIZE and 0 <= x < SIZE) or room[int(y), int(x)] < radius - 3:
            break
        spine.append((y, x))
    return spine


def _choose_injured(rng: np.random.Generator, owner: NDArray[np.intp], area: Pixels, share: float) -> NDArray[np.bool]:
    """Pick tubules at random until they make up `share` of all tubule area."""
    areas = np.bincount(owner.ravel(), area.ravel())
    order = rng.permutation(np.arange(_GLOMERULUS + 1, len(areas)))
    injured = np.zeros(len(areas), bool)
    injured[order] = np.cumsum(areas[order]) - areas[order] / 2 < share * areas.sum()
    return injured


def _draw_nuclei(
    rng: np.random.Generator, depth: Pixels, wall: Pixels, injured: NDArray[np.bool], in_glomerulus: NDArray[np.bool]
) -> Pixels:
    """A ring of round nuclei in each tubule's wall, a crowd in the glomerulus, and flat ones between the tubules."""
    lining = ~in_glomerulus & (abs(depth - 0.47 * wall) < 0.7)
    between = (depth < -1) & (rng.random(depth.shape) < 0.012)
    crowd = in_glomerulus & (depth > 10) & (rng.random(depth.shape) < 0.14)
    spots = np.argwhere(lining | between | crowd)
    canvas = Image.new("L", (2 * SIZE, 2 * SIZE))  # drawn at twice the size, for smooth edges
    pen = ImageDraw.Draw(canvas)
    taken = np.zeros((SIZE, SIZE), bool)
    slope_y, slope_x = np.array(np.gradient(depth))
    circle = np.exp(1j * np.linspace(0, math.tau, 12, endpoint=False))
    for y, x in spots[rng.integers(0, len(spots), 4500)].tolist():
        if taken[y, x]:
            continue
        gap = 5 if in_glomerulus[y, x] else 9
        taken[max(0, y - gap) : y + gap + 1, max(0, x - gap) : x + gap + 1] = True
        if between[y, x]:
            across, along, ink = 1.3, 3.6, 215
        elif injured[y, x] or in_glomerulus[y, x]:
            across, along, ink = 1.9, 2.3, 240
        else:
            across, along, ink = 2.7, 3.1, 175
        turn = np.exp(1j * math.atan2(slope_y[y, x], slope_x[y, x]))  # nuclei lie along the nearest wall
        edge = 2 * (complex(x, y) + (across * circle.real + 1j * along * circle.imag) * turn * rng.uniform(0.85, 1.15))
        pen.polygon(edge.view(float).tolist(), fill=int(ink * rng.uniform(0.75, 1.05)))
    return np.asarray(canvas.reduce(2), np.float32) / np.float32(255)
