"""`lab.toml`. Reading it starts nothing."""

import difflib
import re
import tomllib
from functools import lru_cache
from pathlib import Path, PurePath

import msgspec
from msgspec import Struct

from verifier_lab.common.files import read_text
from verifier_lab.confining import Limits
from verifier_lab.errors import BadInput

FILE = "lab.toml"
FORMAT = 1
MAX_BYTES = 200_000
PLAIN_NAME = re.compile(r"\w[\w.-]{0,59}")  # it becomes part of a file's name
VERDICT_WORD = re.compile(r"[A-Z]+(?:[ _][A-Z]+)*")
IN_WORDS = {
    "str": "text in quotes",
    "array": "a list in brackets",
    "object": "a table",
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
}


class Take(Struct, frozen=True, forbid_unknown_fields=True):
    """A run to keep in `traces/`."""

    case: str
    verifier: str


class Manifest(Struct, frozen=True, forbid_unknown_fields=True):
    title: str
    checker: str
    worker: str = ""  # none is needed if every case has fixed work
    request: str = ""  # the worker's task, with `{fields}` of a case
    about: str = ""
    tools: tuple[str, ...] = ()  # those of Claude Code's own that the agents may have
    hidden: tuple[str, ...] = ()  # what no run may see, beside the lab's own files
    copy: tuple[str, ...] = ()  # what a run gets although git ignores it
    read: tuple[str, ...] = ()  # this and the next three widen a run's confinement
    write: tuple[str, ...] = ()
    env: tuple[str, ...] = ()
    network: bool = False
    memory_gb: float = Limits().memory_gb  # this and the next two limit each confined program
    disk_gb: float = Limits().disk_gb
    processes: int = Limits().processes
    test: tuple[str, ...] = ()  # the command that runs the project's tests
    uncommitted: bool = False  # leave a case's patch in the files, and not as a commit
    confirms: str = "CONFIRMED"
    rejects: str = "REJECTED"
    show: tuple[str, ...] = ()  # the fields of tool results that a card shows
    kinds: dict[str, str] = {}
    versions: dict[str, str] = {}  # where they are, if not in versions/
    recordings: dict[str, Take] = {}
    lesson: str = "lesson.yaml"
    name: str = ""  # if not the folder's
    code: str = ""  # `module:Class`, a subclass of `Lab`, for a lab whose cases or scenarios are made by code
    format: int = FORMAT


def read_manifest(path: Path) -> Manifest:
    return _parse(read_text(path, MAX_BYTES, FILE))


@lru_cache(maxsize=32)
def _parse(text: str) -> Manifest:
    def error_at(key: str, problem: str) -> BadInput:
        found = re.search(rf"^[ \t\[]*{re.escape(key)}\b", text, re.MULTILINE)
        line = text.count("\n", 0, found.start()) + 1 if found else 1
        return BadInput(f"{FILE}, line {line}: {problem}.")

    try:
        table = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        problem, _, place = str(error).partition(" (at ")
        line = place.split()[1].rstrip(",") if place.startswith("line") else len(text.splitlines())
        raise BadInput(f"{FILE}, line {line}: {problem}. Is every quote and bracket there?") from None
    if isinstance(table.get("format"), int) and table["format"] > FORMAT:
        raise error_at("format", "this lab needs a newer Verifier Lab")
    for key in table:
        if key not in Manifest.__struct_fields__:
            close = difflib.get_close_matches(key, Manifest.__struct_fields__, n=1)
            raise error_at(key, f"there is no setting `{key}`" + (f"; the nearest is `{close[0]}`" if close else ""))
    needed = ["title", "checker"]
    if "code" in table or "request" in table:
        needed.append("worker")
    if "worker" in table and "code" not in table:
        needed.append("request")
    for key in needed:
        if key not in table:
            raise BadInput(f'{FILE} needs a line `{key} = "..."`, above any [table].')
    try:
        manifest = msgspec.convert(table, Manifest)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at `$.")
        key = re.split(r"\W", place)[0]
        expected = re.match(r"Expected `(\w+)`", problem)
        wanted = expected and IN_WORDS.get(expected[1])
        raise error_at(key, f"`{key}` needs {wanted}" if wanted else f"in `{key}`: {problem}") from None
    if manifest.worker == manifest.checker or "main" in (manifest.worker, manifest.checker):
        raise error_at("checker", "the worker and the verifier must be two different subagents")
    for key, word in (("confirms", manifest.confirms), ("rejects", manifest.rejects)):
        if not VERDICT_WORD.fullmatch(word) or manifest.confirms == manifest.rejects:
            raise error_at(key, "`confirms` and `rejects` must be two different words in capitals")
    for key in Limits._fields:
        if not 0.01 <= getattr(manifest, key) <= 100_000:
            raise error_at(key, f"`{key}` must be a number from 0.01 to 100000")
    if any(PurePath(path).is_absolute() or ".." in PurePath(path).parts for path in manifest.copy):
        raise error_at("copy", "`copy` takes paths inside the lab. For others, use `read`")
    for name in filter(None, (manifest.name, manifest.worker, manifest.checker, *manifest.recordings)):
        if not PLAIN_NAME.fullmatch(name.replace(" ", "_")):
            raise BadInput(f"{FILE}: the name `{name}` may hold only letters, digits, dashes and underscores.")
    return manifest
