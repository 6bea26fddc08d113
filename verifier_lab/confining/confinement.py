"""Confining code that a model or a student wrote. The operating system does it: Landlock on Linux, Seatbelt on macOS.

A confined program, and all that it starts, writes only in its own folder. It reads that folder, the system and the
installed toolchains. It has no network, and none of the user's variables. Its memory, disk and processes are
limited, and it ends with its run. `launcher/` does that.
"""

import importlib.util
import marshal
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from verifier_lab.common.course import PACKAGE
from verifier_lab.confining import UNCONFINED, Limits, launcher, toolchain
from verifier_lab.confining.nurseries import nursery_with
from verifier_lab.errors import LabError

SCRATCH = ".scratch"  # in the program's folder: its home, and its place for temporary files
LIMIT_NOTE = ".limit-met"  # in a server's folder, since Claude Code keeps a server's last words to itself
BARE_PYTHON = (sys.executable, "-I", "-S")
LAUNCHER = Path(launcher.__file__).parent
DEVICES = ("/dev/null", "/dev/zero", "/dev/random", "/dev/urandom")
DENIAL = re.compile(
    r"Permission denied|Operation not permitted|PermissionError|EACCES|EPERM|name resolution|Read-only file"
    r"|Network is unreachable|E(?:ROFS|NETUNREACH)"
)
LIMIT = re.compile(rf"{launcher.LIMIT_MET}(?:used|started) more than [\d.]+ (?:GB of memory|GB of disk|processes)\.")
HOW_TO_RAISE = "If it really needs that much, raise `memory_gb`, `disk_gb` or `processes` in lab.toml."
HOW_TO_WIDEN = (
    "A run is confined to its copy of the lab. To allow more, add `read = [PATH]`, `write = [PATH]`, "
    "`env = [NAME]` or `network = true` to lab.toml; `copy = [PATH]` brings a file that git ignores."
)

Found = TypeVar("Found")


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
    limits: Limits = field(default_factory=Limits)
    go_cache: Path | None = None  # one of `write`
    # Finding the toolchains takes longer than a launch, so it is done once, and kept by a copy made with `replace`.
    _found: dict[str, Any] = field(default_factory=dict, compare=False, repr=False)

    def launch(
        self,
        command: Sequence[str],
        folder: Path,
        variables: Mapping[str, str] | None = None,
        *,
        note: bool = False,
        imports: str = "",
    ) -> Launch:
        """How to start `command` in `folder`. Where this system cannot confine, it only loses the user's variables.

        With `note`, a limit that it meets is also kept for `limit_noted_in`. For a command of our own Python,
        `imports` names slow modules that it needs, which are then loaded once for all such commands.
        """
        environment = self._environment(folder) | dict(variables or {})
        way, _ = _way_to_confine()
        if not way:
            return Launch(list(command), environment)
        return self._launch(
            way, command, folder, environment, note=note, nursery=nursery_with(imports) if imports else ""
        )

    def _launch(
        self,
        way: str,
        command: Sequence[str],
        folder: Path,
        environment: Mapping[str, str],
        *,
        note: bool = False,
        nursery: str = "",
    ) -> Launch:
        own_processes = ["/proc"] if way == launcher.NAMESPACES else []  # which then shows no others
        rules = {
            "way": way,
            "nursery": nursery,
            "library": _library(),
            "packages": str(Path(_library() or "").parents[1]),
            "owner": os.getpid(),
            "folder": str(folder),
            "read": [str(path) for path in (*self._once(toolchain.readable), PACKAGE, *own_processes, *self.read)],
            "write": [str(path) for path in (folder, *DEVICES, *self.write)],
            "network": self.network,
            "limits": tuple(self.limits),
            "note": str(folder / LIMIT_NOTE) if note else "",
            "variables": dict(environment),
        }
        in_digits = marshal.dumps(rules).hex()  # also because Claude Code would expand a `${NAME}`
        return Launch([*BARE_PYTHON, str(LAUNCHER / "__main__.py"), *command], {launcher.RULES: in_digits})

    def _once(self, find: Callable[[Path | None], Found]) -> Found:
        if find.__name__ not in self._found:
            self._found[find.__name__] = find(self.project)
        found: Found = self._found[find.__name__]
        return found

    def _environment(self, folder: Path) -> dict[str, str]:
        scratch = _make_scratch(folder, self._once(toolchain.mapped_packages) if self.project else {})
        imports = [scratch / "python"]
        inherited = toolchain.variables()
        if self.project:
            inherited["PATH"] = toolchain.path_for(self.project)
            inherited["UV_NO_SYNC"] = "1"  # or `uv run` would install the copy into the project's own environment
            imports += [folder / name for name in self._once(toolchain.import_roots)]
        if self.go_cache:
            inherited["GOCACHE"] = str(self.go_cache)
        return {
            **inherited,
            **dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP", "TMP"), str(scratch)),
            **{name: os.environ[name] for name in self.env if name in os.environ},
            "PYTHONPATH": os.pathsep.join(map(str, imports)),
        }


def _make_scratch(folder: Path, packages: Mapping[str, Path]) -> Path:
    """Made once: after a confined program has run, a name in here could be a link to anywhere."""
    scratch = folder / SCRATCH
    if not os.path.lexists(scratch):
        (scratch / "python").mkdir(parents=True)
        if not why_it_cannot_confine():
            # Python finds a checkout's package by listing the checkout, which holds the user's own files.
            (scratch / "python" / PACKAGE.name).symlink_to(PACKAGE)
        for name, path in packages.items():
            ending = "" if (folder / path).is_dir() else ".py"
            with suppress(OSError):  # Windows may refuse a link. Then `cases` says that the tests use other code
                (scratch / "python" / f"{name}{ending}").symlink_to(f"{folder / path}{ending}")
    return scratch


def require_confinement(what: str) -> None:
    reason = why_it_cannot_confine()
    if reason and not os.environ.get(UNCONFINED):
        raise LabError(
            f"{what} would run with all your rights, because this system cannot confine it: {reason} "
            "Use Linux, WSL or macOS. To go ahead anyway, add --unconfined."
        )


def how_to_allow(output: str) -> str | None:
    """What to change in lab.toml, if the output shows that confinement was in the way."""
    if LIMIT.search(output):
        return HOW_TO_RAISE
    return HOW_TO_WIDEN if DENIAL.search(output) else None


def limit_named_in(output: str) -> str | None:
    """The sentence with which the launcher ended a program, if it did."""
    last_line = output.rstrip().rpartition("\n")[2]
    return last_line if LIMIT.fullmatch(last_line) else None


def limit_noted_in(folder: Path) -> str | None:
    note = folder / LIMIT_NOTE
    if note.is_symlink() or not note.is_file():
        return None
    with note.open(errors="replace") as file:
        return limit_named_in(file.read(200))


def why_it_cannot_confine() -> str | None:
    """None if it can."""
    return _way_to_confine()[1]


def has_a_network_of_its_own() -> bool:
    return _way_to_confine()[0] == launcher.NAMESPACES


@cache
def _way_to_confine() -> tuple[str | None, str | None]:
    """The first way that passes a trial, or else why none did. Kernels and their settings differ too much to guess."""
    if not _library():
        return None, f"nono-py is not installed for Python {platform.python_version()} on {platform.system()}."
    failures = []
    for way in (launcher.NAMESPACES, launcher.REFEREE) if sys.platform == "linux" else (launcher.SEATBELT,):
        failure = _failure_of(way)
        if not failure:
            return way, None
        failures.append(failure)
    return None, f"a trial failed ({'; '.join(dict.fromkeys(failures))})."


def _failure_of(way: str, *, with_git: bool = True) -> str | None:
    git = shutil.which("git") if with_git else None
    with tempfile.TemporaryDirectory(prefix="verifier-lab-") as name:
        inside, outside = Path(name).resolve() / "inside", Path(name).resolve() / "outside"
        inside.mkdir()
        outside.touch()
        trial = [*BARE_PYTHON, str(LAUNCHER / "trial.py"), str(outside), str(os.getpid()), git or ""]
        command, rules = Confinement()._launch(way, trial, inside, toolchain.variables() | {"HOME": str(inside)})
        variables = toolchain.variables() | rules
        tried = subprocess.run(command, cwd=inside, env=variables, input=b"", capture_output=True, check=False)
    if not tried.returncode:
        return None
    if git and subprocess.run([git, "--version"], capture_output=True, check=False).returncode:
        return _failure_of(way, with_git=False)  # on a Mac without Apple's tools, `git` only offers to install them
    last_words = tried.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    return last_words.removesuffix(".") or f"it ended with status {tried.returncode}"


@cache
def _library() -> str | None:
    package = importlib.util.find_spec("nono_py")
    if package is None or package.origin is None:
        return None
    return next(map(str, Path(package.origin).parent.glob("_nono_py*.so")), None)
