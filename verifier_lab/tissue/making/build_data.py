"""Remakes data/: fits the classifier, draws the course's slides and writes the model card. Every step is seeded."""

import io
from collections.abc import Callable, Iterable
from pathlib import Path

import msgspec
from PIL import Image

from verifier_lab.common.files import write_atomically
from verifier_lab.errors import LabError
from verifier_lab.tissue.classifier import Classifier
from verifier_lab.tissue.data_files import GROUND_TRUTH_FILE, MODEL_FILE
from verifier_lab.tissue.images import to_grey
from verifier_lab.tissue.making.fitting import fit
from verifier_lab.tissue.making.generator import make_slide
from verifier_lab.tissue.making.model_card import MODEL_CARD_FILE, Sample, accuracy, write_card
from verifier_lab.tissue.measurement import DEFAULT_MAGNIFICATION, DEFAULT_THRESHOLD
from verifier_lab.tissue.measuring import find_damage, measure
from verifier_lab.tissue.names import LABELS
from verifier_lab.tissue.slides import KnownSlide, fingerprint

# No seed serves two purposes. Those from 10000 up are left free for other sets of cases.
FIT_SEEDS = range(300)
CARD_SEEDS = {
    None: range(1000, 1300),
    "fold": range(2000, 2100),
    "faint_fold": range(2100, 2200),
    "pen_mark": range(2200, 2300),
    "tear": range(2300, 2400),
}
COURSE_SEEDS = range(3000, 3300)

THRESHOLDS = tuple(hundredths / 100 for hundredths in range(35, 61))
MIN_ACCURACY = 0.9  # the model claims the thresholds at which it labels this share of its fitting slides correctly
LESSON_ANSWER = ("mild_injury", 0.70)  # the fold slide is picked to give the answer that the lesson quotes

# kind: title, truth, artifact, description
COURSE_SLIDES = {
    "fold_artifact": ("Fold", "normal", "fold", "Healthy tissue with a fold."),
    "faint_fold": ("Faint fold", "normal", "faint_fold", "Healthy tissue with a faint fold."),
    "normal": ("Normal", "normal", None, "Healthy tissue on a clean slide."),
    "mild_injury": ("Mild injury", "mild_injury", None, "Some injured tubules on a clean slide."),
    "severe_injury": ("Severe injury", "severe_injury", None, "Many injured tubules on a clean slide."),
    "tear": ("Tear", "normal", "tear", "Healthy tissue with a tear."),
    "pen_mark": ("Pen mark", "normal", "pen_mark", "Healthy tissue under a stroke of marker pen."),
    "blank": ("Blank", None, "blank", "Bare glass with no tissue."),
}
SLIDE_FILES = {kind: f"data/case_{kind}_histology.pgm" for kind in COURSE_SLIDES}
PREVIEW_FILES = {kind: f"data/previews/{kind}.jpg" for kind in COURSE_SLIDES}
FILES = (*SLIDE_FILES.values(), *PREVIEW_FILES.values(), GROUND_TRUTH_FILE, MODEL_FILE, MODEL_CARD_FILE)


def rebuild(folder: Path, progress: Callable[[int, int], None] | None = None) -> None:
    """Remake the files of `data/` in `folder`. Nothing is written until everything has been computed."""
    done = 0
    total = len(FIT_SEEDS) + sum(map(len, CARD_SEEDS.values()))

    def draw(seeds: Iterable[int], artifact: str | None) -> list[Sample]:
        nonlocal done
        samples = []
        for seed in seeds:
            # What darkens a slide is tried on healthy tissue, where it does most harm.
            samples.append(sample(seed, LABELS[seed % 3] if artifact in (None, "tear") else "normal", artifact))
            done += 1
            if progress:
                progress(done, total)
        return samples

    model = fit_model(draw(FIT_SEEDS, None))
    seed = pick_course_seed(model)
    fresh = {artifact: draw(seeds, artifact) for artifact, seeds in CARD_SEEDS.items()}
    files = _course_slides(seed)
    files[MODEL_FILE] = _json(model)
    files[MODEL_CARD_FILE] = write_card(model, fresh, FIT_SEEDS, range(COURSE_SEEDS.start, seed + 1)).encode()
    for path, content in files.items():
        write_atomically(folder / path.removeprefix("data/"), content)


def sample(seed: int, truth: str, artifact: str | None = None) -> Sample:
    grey = to_grey(make_slide(seed, truth, artifact))
    damage_at = {}
    if artifact is None:
        for threshold in THRESHOLDS:
            tissue, damage = find_damage(grey, DEFAULT_MAGNIFICATION, threshold)
            damage_at[threshold] = float(damage.sum() / tissue.sum())
    return Sample(seed, truth, measure(grey, DEFAULT_MAGNIFICATION, DEFAULT_THRESHOLD), damage_at)


def fit_model(samples: list[Sample]) -> Classifier:
    model = fit([each.measurement for each in samples], [each.truth for each in samples])
    sound = [threshold for threshold in THRESHOLDS if accuracy(model, samples, threshold) >= MIN_ACCURACY]
    return msgspec.structs.replace(model, thresholds=(min(sound), max(sound)))


def pick_course_seed(model: Classifier) -> int:
    """The first piece of tissue that tells the lesson's whole story. The model card says that it was picked."""

    def read(seed: int, truth: str, artifact: str | None = None) -> tuple[str, float, bool]:
        measurement = sample(seed, truth, artifact).measurement
        return *model.classify(measurement.damage_fraction), bool(model.doubts(measurement))

    def passes_as(label: str, seed: int, truth: str, artifact: str | None = None) -> bool:
        given, _, flagged = read(seed, truth, artifact)
        return given == label and not flagged

    for seed in COURSE_SEEDS:
        if (
            read(seed, "normal", "fold") == (*LESSON_ANSWER, True)
            and passes_as("mild_injury", seed, "normal", "faint_fold")
            and all(passes_as(label, seed, label) for label in LABELS)
        ):
            return seed
    raise LabError(f"None of {len(COURSE_SEEDS)} slides gives the lesson's answer, so data/ was left as it was.")


def _course_slides(seed: int) -> dict[str, bytes]:
    files, slides = {}, []
    for kind, (title, truth, artifact, description) in COURSE_SLIDES.items():
        image = make_slide(seed, truth or "normal", artifact)
        file, preview = SLIDE_FILES[kind], PREVIEW_FILES[kind]
        files[file] = _encode(image.convert("L"), "PPM")
        files[preview] = _encode(image, "JPEG", quality=80, optimize=True)
        slides.append(
            KnownSlide(kind, file, preview, title, truth, description, seed, artifact, fingerprint(files[file]))
        )
    return files | {GROUND_TRUTH_FILE: _json(slides)}


def _encode(image: Image.Image, format: str, **options: int) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, format, **options)
    return buffer.getvalue()


def _json(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value)) + b"\n"
