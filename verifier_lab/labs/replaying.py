"""Opening a stored run, and telling which lab can judge it."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from verifier_lab.agents.recording import Recording
from verifier_lab.agents.summary import Summary
from verifier_lab.common.course import OPENED_LABS, course_file, course_folder, home_folder, shipped_course
from verifier_lab.errors import LabError
from verifier_lab.labs.finding import course_lab, find_labs, make_lab
from verifier_lab.labs.lab import Lab, Recorded
from verifier_lab.labs.manifest import FILE, Manifest, read_manifest
from verifier_lab.labs.plain import SCENARIO, PlainLab
from verifier_lab.trace import read_trace


def replay(path: Path) -> Recording:
    return Recording.of(read_trace(path), replayed=True)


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
        if not lab.scenario_names:  # it uses the scenario of its folder, and may have its own card
            return lab
    return PlainLab(
        Path(), Manifest(title="", checker="")
    )  # the plain card reads only the recording, so any folder will do


def recorded_runs() -> dict[str, Recorded]:
    """The runs in the course's own `traces/`, whichever lab made them."""
    places = course_folder() / "traces", shipped_course() / "traces"
    runs: dict[str, Recorded] = {}
    for lab in _labs_made_by_code():
        with suppress(LabError):  # a broken lab must not hide the others' runs
            recorded = lab.recordings() if lab.stands_alone else {}
            runs |= {name: run for name, run in recorded.items() if run.path.parent in places}
    return runs


def _labs_made_by_code(name: object = None) -> Iterator[Lab]:
    """Each is imported only when the one before it was not the one."""
    for folder in dict.fromkeys([course_folder(), *find_labs(), *opened_labs()]):
        try:
            manifest = read_manifest(course_file(FILE) if folder == course_folder() else folder / FILE)
            is_wanted = manifest.code and name in (None, manifest.name or folder.name)
            lab = make_lab(folder, manifest, PlainLab) if is_wanted else None
        except LabError:
            continue
        if lab:
            yield lab


def opened_labs() -> list[Path]:
    """The folders that were once named with `--lab`, and are still labs."""
    return [Path(name) for name in opened_folders() if Path(name, FILE).is_file()]


def opened_folders() -> list[str]:
    """Those that were once named with `--lab`."""
    return folders_in(home_folder() / OPENED_LABS)


def folders_in(path: Path) -> list[str]:
    try:
        return msgspec.convert(msgspec.json.decode(path.read_bytes())["folders"], list[str])
    except (OSError, msgspec.DecodeError, LookupError, TypeError):
        return []
