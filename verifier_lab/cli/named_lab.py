"""The lab that `--lab` names."""

from verifier_lab.cli.running import ask, note
from verifier_lab.errors import LabError
from verifier_lab.labs import Lab
from verifier_lab.project.consent import give_consent, needs_consent
from verifier_lab.project.lab import FolderLab
from verifier_lab.project.opening import load_lab, remember


def open_lab(folder: str) -> Lab:
    """A lab is code, so say what it will start before anything is."""
    lab = load_lab(folder)
    if starts := lab.starts():
        note(f"The lab {lab.name} runs {'; and '.join(starts)}.")
    if isinstance(lab, FolderLab) and needs_consent(lab.project):
        if not ask("Allow that? You will be asked again only if it changes."):
            raise LabError("The lab was not started. Read its files, then run this again and answer y.")
        give_consent(lab.project)
    remember(lab)
    return lab
