"""The tissue lab's verifiers, by short names."""

from pathlib import Path

from verifier_lab.agents.definition import AgentDefinition, Remark
from verifier_lab.common.course import home_folder
from verifier_lab.labs import course_lab
from verifier_lab.labs.verifiers import Verifier as Verifier
from verifier_lab.moved import names_now_in
from verifier_lab.tissue.names import INSTALLED as INSTALLED

__getattr__ = names_now_in("labs.verifiers")

SHIPPED = {"v1": "docs/verifier_versions/v1_reruns_the_work.md", "v2": "docs/verifier_versions/v2_checks_the_file.md"}


def load_verifier(choice: str | Path | None = None) -> Verifier:
    """`v1`, `v2`, a file, or the name of a saved verifier; with no choice, the installed one."""
    return course_lab().versions.load(choice)


def parse_verifier(name: str, source: str | bytes, origin: str) -> Verifier:
    return course_lab().versions.files.parse(name, source, origin)


def read_verifier(path: Path, name: str | None = None) -> Verifier:
    return course_lab().versions.files.read(path, name)


def load_analyst() -> AgentDefinition:
    return course_lab().worker()


def installed_verifier() -> Verifier:
    return course_lab().versions.installed()


def install(verifier: Verifier) -> Path | None:
    return course_lab().versions.install(verifier)


def review_verifier(definition: AgentDefinition) -> list[Remark]:
    return course_lab().review(definition)


def verifiers_folder() -> Path:
    return home_folder() / course_lab().saved_in


def save_verifier(folder: Path, name: str, text: str, *, overwrite: bool = False) -> Verifier:
    return course_lab().versions.files.save(folder, name, text, overwrite=overwrite)


def saved_verifiers(folder: Path) -> tuple[list[Verifier], list[str]]:
    return course_lab().versions.files.read_all(folder)
