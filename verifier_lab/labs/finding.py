"""Finding labs, and making each of the class that its `lab.toml` names. That runs none of its folder's code."""

from pathlib import Path

from verifier_lab.common.course import (
    course_file,
    course_folder,
)
from verifier_lab.common.loading import load
from verifier_lab.errors import BadInput
from verifier_lab.labs.lab import Lab
from verifier_lab.labs.manifest import FILE, Manifest, read_manifest

WHAT_CODE_NAMES = "`code` must name a subclass of Lab in an installed module, as `module:Class`."


def course_lab() -> Lab:
    """The course folder is itself a lab."""
    return _standing_alone(course_folder(), course_file(FILE))


def find_labs() -> list[Path]:
    """The folders in `labs/` of the working directory and of the course. The first of a name wins."""
    found: dict[str, Path] = {}
    for base in (Path.cwd(), course_folder(), course_file("labs").parent):  # the first course folders had no labs
        for path in sorted(base.glob(f"labs/*/{FILE}")):
            found.setdefault(path.parent.name, path.parent.resolve())
    return list(found.values())


def lesson_lab(name: str) -> Lab:
    """One that ships in the course's `labs/`."""
    return _standing_alone(course_file(f"labs/{name}/{FILE}").parent, course_file(f"labs/{name}/{FILE}"))


def make_lab(folder: Path, manifest: Manifest, for_the_rest: type[Lab]) -> Lab:
    """Of the class that `code` names. What that class leaves out, it gets from `for_the_rest`."""
    if not manifest.code:
        return for_the_rest(folder, manifest)
    module, _, name = manifest.code.partition(":")
    try:
        kind = getattr(load(module), name)
    except Exception as error:  # the module is the user's own
        raise BadInput(f"{FILE}: {WHAT_CODE_NAMES} Loading it gave {type(error).__name__}: {error}") from None
    if not (isinstance(kind, type) and issubclass(kind, Lab)):
        raise BadInput(f"{FILE}: {WHAT_CODE_NAMES}")
    if not kind.stands_alone and not issubclass(kind, for_the_rest):
        kind = type(name, (kind, for_the_rest), {"__module__": kind.__module__})
    lab: Lab = kind(folder, manifest)
    return lab


def _standing_alone(folder: Path, manifest_file: Path) -> Lab:
    lab = make_lab(folder, read_manifest(manifest_file), Lab)
    if not lab.stands_alone:
        raise BadInput(f"{manifest_file} has lost its `code` line, which names the lesson's class.")
    return lab
