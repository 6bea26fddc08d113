"""The runs that a menu can offer: recorded, saved or uploaded. Each goes by the name that a link gives it."""

from collections import Counter

from verifier_lab.agents.recording import Recording
from verifier_lab.agents.runs import Run
from verifier_lab.errors import LabError
from verifier_lab.labs import Lab
from verifier_lab.labs.replaying import recorded_runs, replay
from verifier_lab.project.opening import load_lab
from verifier_lab.ui.text import say
from verifier_lab.ui.visitor import lab_folders, workspace

UPLOADED = "upload:"
MAX_LISTED = 200


def run_titles() -> dict[str, str]:
    """The course's recorded runs, and this user's runs of every lab."""
    saved = list(workspace().saved_runs(MAX_LISTED))
    unread = [f"runs/{run.id}" for run in saved if not run.opening]
    if unread:
        say(f"Skipped, because damaged or from a newer Verifier Lab: {', '.join(unread[:5])}.", "warning")
    count = len(workspace().run_folders())
    if count > MAX_LISTED:
        say(f"The newest {MAX_LISTED} of {count} saved runs are listed; upload an older one's trace.", "quiet")
    recorded = {name: f"Recorded: {run.title}" for name, run in recorded_runs().items()}
    return told_apart(recorded | {run.id: run.title for run in saved if run.opening})


def recorded_titles(lab: Lab, link_name: str) -> dict[str, str]:
    prefix = f"{link_name}/" if link_name else ""
    return {prefix + name: f"Recorded: {run.title}" for name, run in lab.recordings().items() if run.path.exists()}


def own_titles(lab: Lab, most: int = MAX_LISTED) -> dict[str, str]:
    """This user's runs of the lab's agents, newest first."""
    titles: dict[str, str] = {}
    for run in workspace().saved_runs(MAX_LISTED):
        opening = run.opening
        if opening and lab.manifest.checker in opening.agents and opening.settings.get("lab", lab.name) == lab.name:
            titles[run.id] = run.title
        if len(titles) == most:
            break
    return titles


def told_apart(titles: dict[str, str]) -> dict[str, str]:
    """Two runs of the same second can have the same title, and a menu needs each only once."""
    seen: Counter[str] = Counter()
    unique = {}
    for name, title in titles.items():
        seen[title] += 1
        unique[name] = title if seen[title] == 1 else f"{title} ({seen[title]})"
    return unique


def upload_titles() -> dict[str, str]:
    return {UPLOADED + name: f"Uploaded: {title}" for name, title in workspace().uploaded_traces().titles().items()}


def find_run(name: str) -> Run | Recording:
    """A `Run` while it is still going."""
    if name.startswith(UPLOADED):
        return Recording.of(workspace().uploaded_traces().read(name.removeprefix(UPLOADED)), replayed=True)
    link_name, _, take = name.rpartition("/")
    folder = lab_folders().get(link_name) if link_name else None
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
