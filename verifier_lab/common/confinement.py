"""Confining code that a model or a student wrote. The operating system does it: Landlock on Linux, Seatbelt on macOS.

A confined program, and all that it starts, writes only in its own folder. It reads that folder, the system and the
installed toolchains. It has no network, and none of the user's variables.
"""

import importlib.util
import marshal
import os
import platform
import re
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

from verifier_lab.common import launcher, toolchain
from verifier_lab.common.course import PACKAGE
from verifier_lab.errors import LabError

UNCONFINED = "VERIFIER_LAB_UNCONFINED"  # `--unconfined` sets it, so that it reaches every page and child process
SCRATCH = ".scratch"  # in the program's folder: its home, and its place for temporary files
LAUNCHER = (sys.executable, "-I", "-S", launcher.__file__)
DEVICES = ("/dev/null", "/dev/zero", "/dev/random", "/dev/urandom")
DENIAL = re.compile(r"Permission denied|Operation not permitted|PermissionError|EACCES|EPERM|name resolution")
HOW_TO_WIDEN = (
    "A run is confined to its copy of the lab. To allow more, add `read = [PATH]`, `write = [PATH]`, "
    "`env = [NAME]` or `network = true` to lab.toml; `copy = [PATH]` brings a file that git ignores."
)


class Launch(NamedTuple):
    command: list[str]
    variables: dict[str, str]  # all that the program may be started with


@dataclass(frozen=True)
class Confinement:
    """What a program may reach beside its own folder and the toolchains."""

    read: tuple[Path, ...] = ()
    write: tuple[Path, ...] = ()
    env: tuple[str, ...] = ()  # the names of the user's variables that it gets
    network: bool = False
    project: Path | None = None  # the real folder, if the program works in a copy of one

    def launch(self, command: Sequence[str], folder: Path, variables: Mapping[str, str] | None = None) -> Launch:
        """How to start `command` in `folder`. Where this system cannot confine, it only loses the user's variables."""
        environment = self._environment(folder) | dict(variables or {})
        if why_it_cannot_confine():
            return Launch(list(command), environment)
        return Launch([*LAUNCHER, *command], {launcher.RULES: self._rules(folder, environment)})

    def _rules(self, folder: Path, environment: Mapping[str, str]) -> str:
        rules = {
            "library": _library(),
            "read": [str(path) for path in (*toolchain.readable(self.project), PACKAGE, *self.read)],
            "write": [str(path) for path in (folder, *DEVICES, *self.write)],
            "network": self.network,
            "variables": dict(environment),
        }
        return marshal.dumps(rules).hex()  # in digits, also because Claude Code would expand a `${NAME}`

    def _environment(self, folder: Path) -> dict[str, str]:
        scratch = _make_scratch(folder)
        imports = [scratch / "python"]
        inherited = toolchain.variables()
        if self.project:
            inherited["PATH"] = toolchain.path_for(self.project)
            imports += [folder / name for name in toolchain.import_roots(self.project)]
        return {
            **inherited,
            **dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP", "TMP"), str(scratch)),
            **{name: os.environ[name] for name in self.env if name in os.environ},
            "PYTHONPATH": os.pathsep.join(map(str, imports)),
        }


def _make_scratch(folder: Path) -> Path:
    """Made once: after a confined program has run, a name in here could be a link to anywhere."""
    scratch = folder / SCRATCH
    if not os.path.lexists(scratch):
        (scratch / "python").mkdir(parents=True)
        if not why_it_cannot_confine():
            # Python finds a checkout's package by listing the checkout, which holds the user's own files.
            (scratch / "python" / PACKAGE.name).symlink_to(PACKAGE)
    return scratch


def require_confinement(what: str) -> None:
    reason = why_it_cannot_confine()
    if reason and not os.environ.get(UNCONFINED):
        raise LabError(
            f"{what} would run with all your rights, because this system cannot confine it: {reason} "
            "Use Linux, WSL or macOS. To go ahead anyway, add --unconfined."
        )


@cache
def why_it_cannot_confine() -> str | None:
    """None if it can. A kernel may lack the feature, so this tries it: a write outside the rules has to fail."""
    if not _library():
        return f"nono-py is not installed for Python {platform.python_version()} on {platform.system()}."
    with tempfile.TemporaryDirectory(prefix="verifier-lab-") as name:
        inside, outside = Path(name, "inside"), Path(name, "outside")
        inside.mkdir()
        command = [*LAUNCHER, "/bin/sh", "-c", 'echo > "$1/file"; echo > "$2"', "sh", str(inside), str(outside)]
        variables = toolchain.variables() | {launcher.RULES: Confinement()._rules(inside, {})}
        tried = subprocess.run(command, env=variables, capture_output=True, text=True, check=False)
        if outside.exists():
            return "a trial wrote outside its folder."
        if not (inside / "file").exists():
            last_words = tried.stderr.strip().rpartition("\n")[2].removesuffix(".")
            return f"a trial failed ({last_words})."
    return None


@cache
def _library() -> str | None:
    package = importlib.util.find_spec("nono_py")
    if package is None or package.origin is None:
        return None
    return next(map(str, Path(package.origin).parent.glob("_nono_py*.so")), None)
