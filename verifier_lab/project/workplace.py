"""A run's folder as a copy of a user's project, in which all that runs is confined."""

import filecmp
import shutil
import stat
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from verifier_lab.agents.faults import Fault
from verifier_lab.agents.scenario import Workplace
from verifier_lab.agents.toolbox import Toolbox, joined
from verifier_lab.confining.confinement import HOW_TO_RAISE, SCRATCH, Confinement, limit_noted_in
from verifier_lab.project.tools import TOOLS, project_toolbox


@dataclass(frozen=True, kw_only=True)
class ProjectCopy(Workplace):
    fill: Callable[[Path], None] = field(compare=False)  # puts the project into the empty folder
    # A file is saved with the run if it differs from its original. None where no agent is there to change one.
    originals: Mapping[str, Path] | None = None
    builtin_tools: tuple[str, ...] = ()
    deny_rules: tuple[str, ...] = ()
    confinement: Confinement = field(default_factory=Confinement)

    def lay_out(self, folder: Path) -> None:
        self.fill(folder)
        super().lay_out(folder)

    @contextmanager
    def open_tools(self, folder: Path) -> Iterator[Toolbox]:
        with super().open_tools(folder) as served:
            yield joined([served, project_toolbox(self.builtin_tools, folder, self.confinement, self.deny_rules)])

    def tools_that_the_loop_lacks(self) -> list[str]:
        return [tool for tool in self.builtin_tools if tool not in TOOLS]

    def fault_in(self, folder: Path) -> Fault | None:
        if limit := limit_noted_in(folder):
            cause = f"A server of the lab did not finish. {limit} Look for an endless loop."
            return Fault("limit", cause, HOW_TO_RAISE)
        return None

    def is_worth_saving(self, name: str, file: Path) -> bool:
        if self.originals is None or name.startswith((f"{SCRATCH}/", ".git/")):
            return False
        original = self.originals.get(name)
        return not (original and original.is_file() and filecmp.cmp(file, original))


def copy_project(project: Mapping[str, Path], folder: Path) -> None:
    for name, source in project.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir():  # installed packages, which are too many to copy
            _link_packages(source, folder / name)
        else:
            shutil.copy2(source, folder / name)
            (folder / name).chmod(source.stat().st_mode | stat.S_IWUSR)


def _link_packages(source: Path, target: Path) -> None:
    """npm links a project's own packages into node_modules. Made anew, those links lead to the copy's code."""
    if source.name not in ("node_modules", ".bin") and not source.name.startswith("@"):
        link(source, target)
        return
    target.mkdir()
    for entry in source.iterdir():
        if entry.is_symlink():
            (target / entry.name).symlink_to(entry.readlink())
        elif not entry.name.startswith((".cache", ".vite")):  # which tests write to
            _link_packages(entry, target / entry.name)


def link(source: Path, target: Path) -> None:
    """On Windows a symbolic link needs rights that a student lacks. A junction and a copy need none."""
    if sys.platform != "win32":
        target.symlink_to(source)
    elif source.is_dir():
        import _winapi

        _winapi.CreateJunction(str(source), str(target))
    else:
        shutil.copy2(source, target)
