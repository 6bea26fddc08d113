"""Finding labs, loading them, and telling whose run a trace is. Loading one runs none of its folder's code."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from verifier_lab.agents.recording import Recording
from verifier_lab.agents.summary import Summary
from verifier_lab.common.course import (
    OPENED_LABS,
    course_file,
    course_folder,
    home_folder,
    is_course_folder,
    shipped_course,
)
from verifier_lab.common.files import write_atomically
from verifier_lab.common.loading import load
from verifier_lab.errors import BadInput, LabError
from verifier_lab.labs.lab import SCENARIO, Lab, Recorded
from verifier_lab.labs.manifest import FILE, Manifest, read_manifest
from verifier_lab.project.saved_folders import opened_folders, saved_folder

WHAT_CODE_NAMES = "`code` must name a subclass of Lab in an installed module, as `module:Class`."


def course_lab() -> Lab:
    """The course folder is itself a lab."""
    return _lab(course_folder(), read_manifest(course_file(FILE)))


def load_lab(named: str | Path) -> Lab:
    """A folder, or the name of a lab in `labs/`."""
    folder = Path(named)
    if not folder.exists() and folder.parent in (Path(), Path("labs")):
        folder = next((each for each in find_labs() if each.name == folder.name), folder)
    folder = folder.resolve().parent if folder.name == FILE else folder.resolve()
    if not folder.is_dir():
        raise BadInput(f"There is no lab at {named}. To make one: `verifier-lab new {named}`.")
    if folder == course_folder():
        return course_lab()
    if is_course_folder(folder):
        raise BadInput(f"{named} is another course folder. Start Verifier Lab there, or set VERIFIER_LAB_COURSE.")
    if not (folder / FILE).exists():
        raise BadInput(f"{named} has no {FILE}. To add a lab's files to it: `verifier-lab new {named}`.")
    return _lab(folder, read_manifest(folder / FILE))


def find_labs() -> list[Path]:
    """The folders in `labs/` of the working directory, of the course and of this release. The first of a name wins."""
    found: dict[str, Path] = {}
    for base in (Path.cwd(), course_folder(), shipped_course()):
        for path in sorted(base.glob(f"labs/*/{FILE}")):
            found.setdefault(path.parent.name, path.parent.resolve())
    return list(found.values())


def opened_labs() -> list[Path]:
    """The folders that were once named with `--lab`, and are still labs."""
    return [Path(name) for name in opened_folders() if Path(name, FILE).is_file()]


def remember(lab: Lab) -> None:
    if lab.folder not in (course_folder(), *find_labs(), *opened_labs()):
        with suppress(LabError, UnicodeError):  # the lab opens all the same
            saved_folder(lab.folder, lab.name)  # first, or it would count among those that may have saved before
            listed = {"format": 1, "folders": [*opened_folders(), str(lab.folder)]}
            write_atomically(home_folder() / OPENED_LABS, msgspec.json.encode(listed))


def summarize(recording: Recording) -> Summary:
    """The card of a run, from the lab that made it. Someone else's trace gets an empty one."""
    lab = lab_of(recording)
    if lab is None:
        return Summary()
    card = lab.card(recording)
    if recording.running:
        return replace(card, verdict=None, truth=None, remarks=(), code_steps=())
    return card


def lab_of(recording: Recording) -> Lab | None:
    """A trace may be anyone's, so it only picks among the labs here, and never names code to import."""
    opening = recording.opening
    if opening is None:  # a run that was started by hand
        worker = read_manifest(course_file(FILE)).worker
        return course_lab() if any(lane.agent == worker for lane in recording.trace.lanes) else None
    if opening.scenario != SCENARIO:  # a subclass built it
        for lab in _labs_made_by_code():
            if opening.scenario in (lab.name, *lab.scenario_names):
                return lab
        return None
    for lab in _labs_made_by_code(opening.settings.get("lab")):
        if not lab.scenario_names:  # it uses the scenario of `Lab`, and may have its own card
            return lab
    return Lab(Path(), Manifest(title="", checker=""))  # the plain card reads only the recording, so any folder will do


def recorded_runs() -> dict[str, Recorded]:
    """The runs in the course's own `traces/`, whichever lab made them."""
    places = course_folder() / "traces", shipped_course() / "traces"
    runs: dict[str, Recorded] = {}
    for lab in _labs_made_by_code():
        with suppress(LabError):  # a broken lab must not hide the others' runs
            runs |= {name: run for name, run in lab.recordings().items() if run.path.parent in places}
    return runs


def _labs_made_by_code(name: object = None) -> Iterator[Lab]:
    """Each is imported only when the one before it was not the one."""
    for folder in dict.fromkeys([course_folder(), *find_labs(), *opened_labs()]):
        try:
            manifest = read_manifest(course_file(FILE) if folder == course_folder() else folder / FILE)
            is_wanted = manifest.code and name in (None, manifest.name or folder.name)
            lab = _lab(folder, manifest) if is_wanted else None
        except LabError:
            continue
        if lab:
            yield lab


def _lab(folder: Path, manifest: Manifest) -> Lab:
    if not manifest.code:
        return Lab(folder, manifest)
    module, _, name = manifest.code.partition(":")
    try:
        kind = getattr(load(module), name)
    except Exception as error:  # the module is the user's own
        raise BadInput(f"{FILE}: {WHAT_CODE_NAMES} Loading it gave {type(error).__name__}: {error}") from None
    if not (isinstance(kind, type) and issubclass(kind, Lab)):
        raise BadInput(f"{FILE}: {WHAT_CODE_NAMES}")
    return kind(folder, manifest)
