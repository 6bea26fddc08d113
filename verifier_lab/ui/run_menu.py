"""The runs that a menu can offer: the user's own, uploaded or recorded. Each goes by the name that a link gives it."""

from collections import Counter
from collections.abc import Callable
from pathlib import PurePosixPath

import streamlit as st

from verifier_lab.agents.recording import Opening, Recording
from verifier_lab.agents.runs import Run
from verifier_lab.common.course import course_folder, shipped_course
from verifier_lab.errors import LabError
from verifier_lab.labs import Lab
from verifier_lab.labs.replaying import recorded_runs, replay
from verifier_lab.project.opening import load_lab
from verifier_lab.tissue.measurement import DEFAULT_MAGNIFICATION, DEFAULT_THRESHOLD
from verifier_lab.tissue.slides import known_slides
from verifier_lab.ui.text import explaining, say
from verifier_lab.ui.visitor import lab_folders, link_name, workspace

UPLOADED = "upload:"
MAX_LISTED = 200


def own_titles(lab: Lab | None = None, most: int = MAX_LISTED) -> dict[str, str]:
    """This user's runs of one lab, or of all, newest first."""
    titles: dict[str, str] = {}
    for run in workspace().saved_runs(MAX_LISTED):
        if run.opening and (lab is None or _is_of(lab, run.opening)):
            titles[run.id] = run.title
        if len(titles) == most:
            break
    return _brief(titles)


def _brief(titles: dict[str, str]) -> dict[str, str]:
    """A menu cuts a long title off, so what most runs share must not push out what tells them apart."""
    shorter = {PurePosixPath(slide.file).name: slide.title for slide in known_slides()}
    shorter |= {f"{DEFAULT_MAGNIFICATION}x": "", f"threshold {DEFAULT_THRESHOLD}": ""}
    return {
        name: " · ".join(filter(None, (shorter.get(part, part) for part in title.split(" · "))))
        for name, title in titles.items()
    }


def _is_of(lab: Lab, opening: Opening) -> bool:
    return opening.settings.get("lab", opening.scenario) in (lab.name, *lab.scenario_names)


def recorded_titles(lab: Lab | None = None) -> dict[str, str]:
    """One lab's, or the course's. A run that lies outside the course's `traces/` has its lab in its name."""
    in_course = course_folder() / "traces", shipped_course() / "traces"
    titles = {}
    for name, run in (lab.recordings() if lab else recorded_runs()).items():
        if run.path.exists():
            prefix = f"{link_name(lab.folder)}/" if lab and run.path.parent not in in_course else ""
            titles[prefix + name] = f"Recorded: {run.title}"
    return titles


def upload_titles() -> dict[str, str]:
    return {UPLOADED + name: f"Uploaded: {title}" for name, title in workspace().uploaded_traces().titles().items()}


def told_apart(titles: dict[str, str]) -> dict[str, str]:
    """Two runs of the same second can have the same title, and a menu needs each only once."""
    seen: Counter[str] = Counter()
    unique = {}
    for name, title in titles.items():
        seen[title] += 1
        unique[name] = title if seen[title] == 1 else f"{title} ({seen[title]})"
    return unique


def say_what_is_not_listed() -> None:
    unread = [f"runs/{run.id}" for run in workspace().saved_runs(MAX_LISTED) if not run.opening]
    if unread:
        say(f"Skipped, because damaged or from a newer Verifier Lab: {', '.join(unread[:5])}.", "warning")
    count = len(workspace().run_folders())
    if count > MAX_LISTED:
        say(f"The newest {MAX_LISTED} of {count} saved runs are listed; upload an older one's trace.", "quiet")


def offer_removal(name: str, close: Callable[[], None]) -> None:
    """If the run is the user's own. `close` takes it off the page."""

    def remove() -> None:
        with explaining():
            workspace().remove_run(name)
            close()

    if workspace().find_run(name):
        with st.popover("Remove this run"):
            say("Its trace and its files will be deleted.")
            st.button("Remove it for good", on_click=remove, key=f"remove_{name}")


def find_run(name: str) -> Run | Recording:
    """A `Run` while it is still going."""
    if name.startswith(UPLOADED):
        return Recording.of(workspace().uploaded_traces().read(name.removeprefix(UPLOADED)), replayed=True)
    lab_name, _, take = name.rpartition("/")
    folder = lab_folders().get(lab_name) if lab_name else None
    recorded = load_lab(folder).recordings().get(take) if folder else recorded_runs().get(name)
    found = recorded.path if recorded else workspace().find_run(name)
    if found is None:
        raise LabError(f'There is no recorded run, and no run of yours, named "{name[:40]}".')
    return found if isinstance(found, Run) else replay(found)


def finished_run(name: str) -> Recording:
    found = find_run(name)
    if isinstance(found, Run):
        raise LabError("That run is still going.")
    return found
