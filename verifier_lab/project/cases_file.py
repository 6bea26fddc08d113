"""`cases.jsonl`: one case a line, with its fields, its input files and its truth."""

import json
import re
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any, NoReturn

import msgspec

from verifier_lab.common.files import read_text
from verifier_lab.errors import BadInput
from verifier_lab.labs.cases import FIELD, USUAL_KIND, Case, FixedWork
from verifier_lab.labs.manifest import PLAIN_NAME

FILE = "cases.jsonl"
MAX_BYTES = 20_000_000
MAX_CASES = 5_000
REVISION = re.compile(r"\w[\w./~^-]*")


def read_cases(folder: Path, template: str) -> list[Case]:
    cases: dict[str, Case] = {}
    kinds: dict[str, str] = {}  # `easy` and `EASY` are one kind, spelled as it first was
    for number, line in enumerate(read_text(folder / FILE, MAX_BYTES, FILE).split("\n"), start=1):
        if not line.strip():
            continue
        try:
            case = _case(json.loads(line.strip(), parse_constant=_not_a_number), folder, template)
            case = replace(case, kind=kinds.setdefault(case.kind.casefold(), case.kind))
            if cases.setdefault(case.id.casefold(), case) is not case:
                raise BadInput(f"an earlier case is also called {case.id}")
            if len(cases) > MAX_CASES:
                raise BadInput(f"a lab can have {MAX_CASES:,} cases")
        except json.JSONDecodeError as error:
            raise BadInput(
                f"{FILE}, line {number}: not JSON at column {error.colno}. Keep a case on one line."
            ) from None
        except (ValueError, RecursionError) as error:
            raise BadInput(f"{FILE}, line {number}: {error}.") from None
    return list(cases.values())


def _not_a_number(word: str) -> NoReturn:
    raise BadInput(f"{word} is not a number that JSON has")


def _case(fields: object, folder: Path, template: str) -> Case:
    if not isinstance(fields, dict):
        raise BadInput("a case must be one JSON object, in braces")
    case_id = fields.pop("id", None)
    kind = fields.pop("kind", USUAL_KIND)
    if not isinstance(case_id, str | int) or not PLAIN_NAME.fullmatch(str(case_id)):
        raise BadInput("a case needs an `id` of up to 60 letters, digits, dashes or underscores")
    if not isinstance(kind, str) or kind.strip().casefold() in ("", "all"):
        raise BadInput("`kind` must be text, and `all` is kept for totals")
    files = _files(fields.pop("files", []), folder)
    truth = fields.pop("truth", None)
    if "right" in fields and "report" in fields:
        return Case(str(case_id), " ".join(kind.split()), {}, files, work=_work(fields, folder))
    if not template:
        raise BadInput("lab.toml has no `worker` and `request`, so a case needs `task`, `report` and `right`")
    for name in FIELD.findall(template):
        if name in ("truth", "kind", "files"):
            raise BadInput(f"the request in lab.toml names {{{name}}}, which is never told to an agent")
        if name not in (*fields, "id"):
            raise BadInput(f"the request in lab.toml names {{{name}}}, and this case has no `{name}`")
    return Case(str(case_id), " ".join(kind.split()), fields, files, truth)


def _work(fields: dict[str, Any], folder: Path) -> FixedWork:
    def patch_file(_: type, name: object) -> Path:
        path = folder / _inside(str(name))
        if not path.is_file():
            raise BadInput(f"{name} does not exist")
        return path

    if isinstance(fields.get("pair"), int):
        fields["pair"] = str(fields["pair"])
    try:
        work = msgspec.convert(fields, FixedWork, dec_hook=patch_file)
    except msgspec.ValidationError as error:
        raise BadInput(f"in its fixed work: {error}") from None
    if work.base is not None and not REVISION.fullmatch(work.base):
        raise BadInput("`base` must be a commit's id, a tag or a branch")
    if work.without and not work.base:
        raise BadInput("`without` needs a `base`")
    return work


def _files(named: object, folder: Path) -> dict[str, Path]:
    if isinstance(named, str):
        named = [named]
    if isinstance(named, list):
        named = {str(name): name for name in named}
    if not isinstance(named, dict) or not all(isinstance(source, str) for source in named.values()):
        raise BadInput('`files` must be a list of paths, or an object such as {"name in the run": "path in the lab"}')
    files: dict[str, Path] = {}
    for name, source in named.items():
        target = _inside(name)
        path = folder / _inside(source)
        if not path.exists():
            raise BadInput(f"{source} does not exist")
        found = [path] if path.is_file() else sorted(each for each in path.rglob("*") if each.is_file())
        files |= {(target / each.relative_to(path).as_posix()).as_posix(): each for each in found}
    return files


def _inside(name: str) -> PurePosixPath:
    path = PurePosixPath(name.replace("\\", "/"))
    if path.is_absolute() or ".." in path.parts or ":" in name:
        raise BadInput(f"{name} must be a path inside the lab's folder")
    return path
