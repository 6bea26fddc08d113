"""Finding labs and loading them. Loading one runs none of its folder's code."""

from pathlib import Path

from verifier_lab.common.course import course_file, course_folder, is_course_folder, shipped_course
from verifier_lab.common.loading import load
from verifier_lab.errors import BadInput
from verifier_lab.labs.lab import Lab
from verifier_lab.labs.manifest import FILE, Manifest, read_manifest


def course_lab() -> Lab:
    """The course folder is itself a lab."""
    return _lab(course_folder(), read_manifest(course_file(FILE)))


def load_lab(named: str | Path) -> Lab:
    """A folder, or the name of a lab in `labs/`."""
    folder = Path(named)
    if not folder.exists() and len(folder.parts) <= 2:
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


def _lab(folder: Path, manifest: Manifest) -> Lab:
    if not manifest.code:
        return Lab(folder, manifest)
    module, _, name = manifest.code.partition(":")
    try:
        kind = getattr(load(module), name)
    except (ImportError, AttributeError, ValueError, TypeError):
        kind = None
    if not (isinstance(kind, type) and issubclass(kind, Lab)):
        raise BadInput(f"{FILE}: `code` must name a subclass of Lab in an installed module, as `module:Class`.")
    return kind(folder, manifest)
